! Memory that is reached by two names, in ways that Fortran allows, inside loops that LLVM optimises.
module stores
  implicit none
  type holder
    integer, allocatable :: a(:), b(:)
    integer, pointer :: p(:) => null()
  end type
contains
  subroutine bump(to, from, i, j, n)
    integer :: to(:), from(:), k
    integer, value :: i, j, n
    do k = 1, n
    end do
    to(i) = from(j) + k
  end subroutine
  ! The arguments of one call do not alias, but those of two calls may.
  subroutine back_and_forth(x, y, i, j, result)
    integer :: x(:), y(:), result
    integer, value :: i, j
    integer :: before(1), after(1)
    call bump(before, x, 1, j, 0)
    call bump(x, y, i, 1, 0)
    call bump(after, x, 1, j, 0)
    result = after(1) - before(1)
  end subroutine
  subroutine through_targets(x, y)
    integer, target :: x(:), y(:)
    integer :: i
    do i = 1, size(x)
      x(i) = y(i) + 1
    end do
  end subroutine
  subroutine components(h)
    type(holder), target :: h
    integer :: i
    h%p => h%a
    do i = 2, size(h%a)
      h%a(i) = h%p(i - 1) + h%b(i)
    end do
  end subroutine
end module

program aliasing
  use stores
  implicit none
  integer, target :: line(40)
  integer, allocatable :: grown(:), moved(:)
  integer :: i, first(16), second(16), overlay(20), n, change
  integer, volatile :: one = 1
  common /block/ first, second, n
  equivalence (overlay, first(9))
  type(holder) :: h

  line = [(i, i=1, 40)]
  call back_and_forth(line(:20), line(21:), one, one, change)
  call through_targets(line(2:), line(:39))
  h%a = line
  h%b = line
  call components(h)
  print *, change, line(40), h%a(40)

  first = 1
  second = 2
  n = 16
  do i = 1, n - 4
    second(i) = overlay(i + 7) + first(i)
  end do
  associate (earlier => first(:15), later => first(2:))
    do i = 1, 15
      later(i) = earlier(i) + 1
    end do
  end associate
  print *, second(12), first(16)

  grown = [1]
  do i = 1, 20
    grown = [grown, grown(i) + 1]
    call move_alloc(grown, moved)
    moved(i) = moved(i + 1)
    call move_alloc(moved, grown)
  end do
  call hosted()
  print *, sum(grown), sum(second)
contains
  subroutine hosted()
    integer :: k
    do k = 1, 12
      second(k) = overlay(k + 7) + grown(k)
      grown(k + 1) = second(k)
    end do
  end subroutine
end program
