! Heat flow on a grid: stencils over assumed-shape arrays, module allocatables and array expressions.
module plate
  implicit none
  real(8), allocatable :: now(:, :), next(:, :), source(:, :)
  real(8) :: rate = 0.2d0
contains
  subroutine step(old, new)
    real(8), intent(in), contiguous :: old(0:, 0:)
    real(8), intent(inout), contiguous :: new(0:, 0:)
    integer :: i, j
    do j = 1, ubound(old, 2) - 1
      do i = 1, ubound(old, 1) - 1
        new(i, j) = old(i, j) + source(i, j) &
                    + rate*(old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1) - 4*old(i, j))
      end do
    end do
  end subroutine

  subroutine smooth(field, scratch)
    real(8), intent(inout) :: field(:, :), scratch(:, :)
    integer :: n
    n = size(field, 1)
    scratch(2:n - 1, :) = 0.25d0*(field(:n - 2, :) + field(3:, :)) + 0.5d0*field(2:n - 1, :)
    where (scratch(2:n - 1, :) > 0) field(2:n - 1, :) = scratch(2:n - 1, :)
  end subroutine
end module

program heat
  use plate
  implicit none
  integer, parameter :: n = 200
  integer :: i, j, round
  allocate (now(0:n + 1, 0:n + 1), next(0:n + 1, 0:n + 1), source(n, n))
  now = 0
  next = 0
  forall (i=1:n, j=1:n) source(i, j) = merge(1d-3, 0d0, mod(i*j, 7) == 0)
  do round = 1, 8000
    call step(now, next)
    call step(next, now)
    if (mod(round, 4) == 0) call smooth(now, next)
  end do
  print '(2es14.6)', sum(now), maxval(now)
end program
