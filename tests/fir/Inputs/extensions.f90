! Flang's UNSIGNED, STRUCTURE and directives, and the copies that -frepack-arrays makes.
program extensions
  use iso_fortran_env, only: int8
  implicit none
  unsigned :: u = 4000000000u, table(3) = [1u, 2u, 4294967295u]
  unsigned(int8) :: b = 200u_1
  structure /pair/
    integer :: %fill, count$ = 3
    structure inner
      real :: x
    end structure
  end structure
  record /pair/ dec
  class(*), allocatable :: held
  character(2) :: words(4) = ['ab', 'cd', 'ef', 'gh']
  integer :: i, grid(4, 2) = reshape([(i, i=1, 8)], [4, 2])
  print *, u/3u, u > 5u, int(b), uint(b, 8) + 1u_8, uint(3.9e9), table, shiftr(u, 4)
  dec.inner.x = 1.5
  print *, dec.count$, dec.inner
  held = b
  select type (held)
  type is (unsigned(1))
    print *, held
  end select
  call update(grid(::2, :), words(4:1:-3))
  call update(grid)
  !dir$ unroll 2
  !dir$ ivdep
  do i = 1, 3
    !dir$ prefetch grid(i + 1, 1)
    grid(i, 2) = grid(i, 1)
  end do
  !dir$ vector always
  do i = 1, 2
    !dir$ noinline
    call update(grid(:, i:i))
  end do
  print *, grid, words
contains
  subroutine update(a, s)
    integer :: a(:, :)
    character(*), optional :: s(:)
    a = a + 10
    if (present(s)) s(1) = s(2)
  end subroutine
end program
