! Optional, assumed-rank, assumed-type and procedure arguments, and results of every sort.
module passing
  use iso_c_binding
  implicit none
  type pair
    integer :: i
    character(3) :: s
  end type
contains
  subroutine maybe(i, s, a, p, v, f)
    integer, optional :: i, a(:)
    character(*), optional :: s
    real, pointer, optional :: p
    real, value, optional :: v
    real, external, optional :: f
    print *, present(i), present(s), present(a), present(p), present(v), present(f)
    call contiguous_only(a)
  end subroutine
  subroutine contiguous_only(a)
    integer, optional, contiguous :: a(:)
    if (present(a)) a = a + 1
  end subroutine
  subroutine ranked(x)
    integer :: x(..)
    print *, rank(x), shape(x), lbound(x), size(x), is_contiguous(x)
    select rank (x)
    rank (0)
      print *, x
    rank (2)
      print *, x(:, 2)
    rank (*)
      print *, 'assumed size', x(2)
    rank default
      call untyped(x)
    end select
  end subroutine
  subroutine untyped(x)
    type(*) :: x(..)
    print *, 'untyped', rank(x), ubound(x)
  end subroutine
  subroutine held(x)
    class(*), allocatable :: x(..)
    print *, allocated(x), lbound(x), storage_size(x)
    call polymorphic(x)
  end subroutine
  subroutine polymorphic(x)
    class(*) :: x(..)
    select rank (x)
    rank (1)
      select type (x)
      type is (pair)
        print *, lbound(x), x
      end select
    end select
  end subroutine
  subroutine pointed(x)
    integer, pointer :: x(..)
    print *, associated(x), lbound(x)
    call ranked(x)
  end subroutine
  subroutine open_ended(x)
    integer :: x(2, *)
    call ranked(x)
  end subroutine
  recursive function grown(n) result(s)
    integer, intent(in) :: n
    character(:), allocatable :: s
    s = 'x'
    if (n > 0) s = grown(n - 1)//achar(48 + n)
  end function
  function pairs(n)
    integer, intent(in) :: n
    type(pair) :: pairs(n)
    pairs = pair(n, 'abc')
  end function
  type(pair) function changed(x)
    type(pair), value :: x
    x%i = -x%i
    changed = x
  end function
  function words(n, m)
    integer, intent(in) :: n, m
    character(n) :: words(m)
    words = repeat('w', n)
  end function
  function middle(a)
    integer, target :: a(:)
    integer, pointer :: middle
    middle => a(2)
  end function
  type(c_ptr) function address(i)
    integer, target :: i
    address = c_loc(i)
  end function
  function chooser() result(f)
    procedure(changed), pointer :: f
    f => changed
  end function
  subroutine call_both(f, g)
    interface
      character(3) function f(s)
        character(*) :: s
      end function
      subroutine g(k)
        integer(1), value :: k
      end subroutine
    end interface
    print *, f('hello')
    call g(-3_1)
  end subroutine
end module

program arguments
  use passing
  implicit none
  integer, target :: m(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), offset = 2
  integer, pointer :: p(:, :), view
  integer, allocatable :: never(:)
  class(*), allocatable :: things(:)
  procedure(changed), pointer :: f => null()
  real :: target_of_cray(2), pointee(2)
  pointer(cray, pointee)
  integer, volatile, target :: shared(2)
  integer, volatile, pointer :: watched(:)

  call maybe()
  call maybe(1, 'a', m(1, :), v=1.0)
  call maybe(a=never)
  call ranked(5)
  call ranked(m(:, ::2))
  call ranked(m(1, :))
  call open_ended(m)
  p(3:, 4:) => m
  call pointed(p)
  allocate (things(5:6), source=pair(1, 'one'))
  call held(things)
  f => chooser()
  middle(m(2, :)) = 40
  call c_f_pointer(address(m(2, 2)), view)
  print *, grown(3), pairs(2), f(pair(4, 'abc')), words(2, 3), view, associated(f, changed)
  call call_both(tail, report)
  cray = loc(target_of_cray)
  pointee = [1.5, 2.5]
  shared = 3
  watched => shared
  watched(2) = shared(1) + 1
  print *, target_of_cray, shared
contains
  character(3) function tail(s)
    character(*) :: s
    tail = s(offset:)
  end function
  subroutine report(k)
    integer(1), value :: k
    print *, k*offset, m(2, :)
  end subroutine
end program
