! Heat in a rod, with MPI between the ranks and OpenMP within each.
!
!     OMP_NUM_THREADS=2 terrace run -n 2 -fopenmp -O2 examples/hybrid.f90
program hybrid
  implicit none
  include 'mpif.h'
  integer, parameter :: cells = 1200, steps = 200
  real(8), allocatable :: heat(:), next(:)
  real(8) :: own, total
  integer :: rank, ranks, left, right, first, n, i, step, level, error

  ! Only the first thread of each rank calls MPI.
  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  left = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  right = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
  first = rank * cells / ranks
  n = (rank + 1) * cells / ranks - first

  ! Cells 0 and n + 1 are the neighbours', or the cold ends of the rod.
  allocate(heat(0:n + 1), next(n), source=0d0)
  heat(1:n) = [(mod(first + i, 100), i = 1, n)]
  own = 0

  !$omp parallel private(step)
  do step = 1, steps
    !$omp master
    call MPI_Sendrecv(heat(1), 1, MPI_DOUBLE_PRECISION, left, 0, heat(n + 1), 1, MPI_DOUBLE_PRECISION, right, 0, &
      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(heat(n), 1, MPI_DOUBLE_PRECISION, right, 1, heat(0), 1, MPI_DOUBLE_PRECISION, left, 1, &
      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    !$omp end master
    !$omp barrier
    !$omp do
    do i = 1, n
      next(i) = heat(i) + 0.25d0 * (heat(i - 1) - 2 * heat(i) + heat(i + 1))
    end do
    !$omp do
    do i = 1, n
      heat(i) = next(i)
    end do
  end do
  !$omp do reduction(+:own)
  do i = 1, n
    own = own + heat(i)
  end do
  !$omp end parallel

  call MPI_Reduce(own, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD, error)
  if (rank == 0) print '(a,f0.5)', 'mean temperature ', total / cells
  call MPI_Finalize(error)
end
