! Jacobi sweeps over a square grid.
program stencil
  implicit none
  integer, parameter :: n = 300, sweeps = 4000
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: i, j, sweep
  allocate(a(0:n + 1, 0:n + 1), b(0:n + 1, 0:n + 1), source=1d0)
  a(0, :) = 2; b(0, :) = 2
  do sweep = 1, sweeps
    call relax(a, b)
    call relax(b, a)
  end do
  print '(f0.4)', sum(a)
contains
  subroutine relax(from, to)
    real(8), contiguous :: from(0:, 0:), to(0:, 0:)
    !$omp parallel do private(i)
    do j = 1, size(from, 2) - 2
      do i = 1, size(from, 1) - 2
        to(i, j) = 0.25d0 * (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1))
      end do
    end do
  end
end
