module geometry
  use iso_fortran_env
  type node
    integer :: tags(2:3) = [5, 6]
    real, allocatable :: weights(:)
    type(node), pointer :: next => null()
    character(4) :: label = 'leaf'
  end type
  integer :: counter = 3, offsets(-1:0) = [8, 9]
  real, allocatable :: grid(:, :); integer, parameter :: answer = 42
contains
  subroutine work(section, n, open, text, first, absent, shifted, any, object)
    real :: section(:), shifted(n:), any(..)
    integer, value :: n
    integer :: open(0:n, *), automatic(n), in_common, padding
    character(*) :: text
    type(node) :: first
    class(node) :: object
    complex, optional :: absent
    logical :: flag
    integer, pointer :: target_of
    integer, save :: calls = 11
    character(:), allocatable :: deferred
    common /shared/ padding, in_common
    flag = .true.
    automatic = 4
    in_common = 12
    deferred = text // '!'
    allocate(target_of, source=13)
    block
      real :: flag
      flag = 0.5
      call inner
    end block
  contains
    subroutine inner
      include 'crash.inc'
    end subroutine
  end subroutine
end module

program variables
  use geometry
  type(node), target :: a, b
  integer :: table(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  grid = reshape([1., 2., 3., 4.], [2, 2])
  a%weights = [0.25, 0.75]
  a%next => b
  b%label = 'last'
  call work(grid(2, :), 2, table, 'word', a, shifted=grid(:, 1), any=grid, object=b)
end program
