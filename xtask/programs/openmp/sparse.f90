! The power method on a sparse matrix in compressed rows.
program sparse
  implicit none
  integer, parameter :: n = 20000, rounds = 1500
  integer, allocatable :: starts(:), columns(:)
  real(8), allocatable :: values(:), x(:), y(:)
  real(8) :: row, norm
  integer :: i, k, round
  allocate(starts(n + 1), x(n), y(n))
  starts(1) = 1
  do i = 1, n
    starts(i + 1) = starts(i) + 8 + mod(i, 16)
  end do
  columns = [(1 + int(mod(k * 7919_8, int(n, 8))), k = 1, starts(n + 1) - 1)]
  values = [(1d0 / (1 + mod(k, 7)), k = 1, size(columns))]
  x = 1
  do round = 1, rounds
    norm = 0
    !$omp parallel private(k, row)
    !$omp do reduction(+:norm)
    do i = 1, n
      row = 0
      do k = starts(i), starts(i + 1) - 1
        row = row + values(k) * x(columns(k))
      end do
      y(i) = row
      norm = norm + row * row
    end do
    !$omp do
    do i = 1, n
      x(i) = y(i) / sqrt(norm)
    end do
    !$omp end parallel
  end do
  print '(f0.4)', sqrt(norm)
end
