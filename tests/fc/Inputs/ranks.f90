module parallel
  use mpi
  implicit none
contains
  subroutine add_up(counts, weights)
    integer :: counts(:), error
    real(8) :: weights(:, :)
    call mpi_allreduce(mpi_in_place, counts, size(counts), mpi_integer, mpi_sum, mpi_comm_world, error)
    call mpi_allreduce(mpi_in_place, weights, size(weights), mpi_double_precision, mpi_sum, mpi_comm_world, error)
  end subroutine
end module

subroutine finish
  include 'mpif.h'
  call mpi_barrier(mpi_comm_world, ierror)
  call mpi_finalize(ierror)
end
