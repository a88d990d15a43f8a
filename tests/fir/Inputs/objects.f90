! Polymorphism, finalization, kind parameters, procedure pointers and defined I/O.
module shapes
  implicit none
  type, abstract :: shape
    integer :: id = 7
  contains
    procedure(measure), deferred :: area
    procedure :: label, corners, twin
    procedure, pass(self) :: scaled
    procedure, nopass :: phase
  end type
  type, extends(shape) :: square
    real :: side = 2
  contains
    procedure :: area => square_area
    procedure :: write_square
    generic :: write(formatted) => write_square
  end type
  type, extends(square) :: cube
    real, allocatable :: marks(:)
  contains
    procedure :: area => cube_area
    final :: drop, drop_many
  end type
  type :: node(k)
    integer, kind :: k = 4
    integer(k) :: value
    type(node(k)), pointer :: next => null()
    class(*), allocatable :: extra
    procedure(measure), pointer, nopass :: how => square_area_of
  end type
  abstract interface
    real function measure(self)
      import
      class(shape), intent(in) :: self
    end function
  end interface
contains
  real function square_area(self)
    class(square), intent(in) :: self
    square_area = self%side**2
  end function
  real function square_area_of(self)
    class(shape), intent(in) :: self
    square_area_of = -self%area()
  end function
  real function cube_area(self)
    class(cube), intent(in) :: self
    cube_area = 6*self%square%area()
  end function
  function label(self, prefix)
    class(shape), intent(in) :: self
    character(*), intent(in) :: prefix
    character(len(prefix) + 1) :: label
    label = prefix//achar(48 + self%id)
  end function
  function corners(self, n)
    class(shape), intent(in) :: self
    integer, intent(in) :: n
    integer :: corners(n)
    corners = self%id
  end function
  function twin(self)
    class(shape), intent(in) :: self
    class(shape), allocatable :: twin
    twin = self
  end function
  elemental real function scaled(factor, self)
    real, intent(in) :: factor
    class(shape), intent(in) :: self
    scaled = factor*self%id
  end function
  complex(8) function phase(z)
    complex(8), value :: z
    phase = conjg(z)
  end function
  subroutine write_square(self, unit, iotype, sizes, iostat, iomsg)
    class(square), intent(in) :: self
    integer, intent(in) :: unit, sizes(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(a,f4.1,a)', iostat=iostat) '<', self%side, '>'
  end subroutine
  subroutine drop(self)
    type(cube), intent(inout) :: self
    print *, 'drop', self%id
  end subroutine
  subroutine drop_many(self)
    type(cube), intent(inout) :: self(:)
    print *, 'drop', size(self), 'cubes'
  end subroutine
  subroutine identify(x)
    class(*), intent(in) :: x
    select type (x)
    class is (shape)
      print *, 'shape'
    class is (square)
      print *, 'at least a square', x%side
    type is (square)
      print *, 'square'
    type is (integer(2))
      print *, 'short', x
    type is (logical)
      print *, 'logical', x
    type is (character(*))
      print *, 'string', len(x), x
    type is (complex(8))
      print *, 'complex', x
    class default
      print *, 'other'
    end select
  end subroutine
end module

program objects
  use shapes
  implicit none
  class(shape), allocatable :: one, many(:)
  class(shape), pointer :: some(:)
  class(*), pointer :: any(:)
  type(cube), target :: cubes(4)
  type(node(8)), target :: first, second
  integer :: i

  allocate (cube :: one)
  print *, one%area(), one%label('no.'), one%corners(2), one%phase((1d0, 2d0))
  call identify(one%twin())
  one = square(3, 1.5)
  call identify(one)
  call identify(1_2)
  call identify(.true.)
  call identify('text')
  call identify((1d0, 0d0))
  call identify(1.0)
  cubes%id = [(i, i=1, 4)]
  some => cubes(4:1:-2)
  print *, some%id, some(2)%area(), some%scaled(2.0), same_type_as(some, one), extends_type_of(some, one)
  allocate (many(2:3), source=some)
  call identify(many(3))
  any => cubes(2:)%side
  select type (any)
  type is (real)
    print *, any, storage_size(many)
  end select
  call parents(cubes(::3)%square)
  deallocate (many)
  first%next => second
  second%value = 2_8**40
  second%extra = 'held'
  print *, first%next%value, first%how(one), associated(second%next)
  call identify(first%next%extra)
  block
    type(cube) :: local
    local%marks = [1., 2.]
  end block
contains
  subroutine parents(x)
    class(square), intent(in) :: x(:)
    print *, x(2), x%id, x(1)%area()
  end subroutine
end program
