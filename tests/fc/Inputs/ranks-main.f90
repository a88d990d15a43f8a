use parallel, only: add_up, mpi_init, mpi_comm_rank, mpi_sendrecv, mpi_sizeof, mpi_wtime
use parallel, only: mpi_comm_world, mpi_integer, mpi_status_ignore
implicit none
integer :: error, rank, other, bytes, counts(4)
real(8) :: weights(1, 2)
call mpi_init(error)
call mpi_comm_rank(mpi_comm_world, rank, error)
counts = rank + 1
weights = rank + 0.25
call add_up(counts(::2), weights)
call mpi_sendrecv(rank, 1, mpi_integer, 1 - rank, 0, other, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, &
                  mpi_status_ignore, error)
call mpi_sizeof(weights, bytes, error)
if (rank == 0) print *, counts, weights, other, bytes, mpi_wtime() >= 0
call finish
end
