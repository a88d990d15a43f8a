! Each rank multiplies its share of the columns of A by the same rows of B, and an MLIR kernel sums the
! partial products over all ranks. The kernel reads and writes the array sections in place.
!
!   terrace run -n 2 examples/fortran/product.f90 examples/fortran/kernel.mlir
program product
  implicit none
  interface
    subroutine start(rank, ranks) bind(c)
      integer, intent(out) :: rank, ranks
    end subroutine
    subroutine shared_matmul(a, b, c) bind(c)
      real(8), intent(in) :: a(:, :), b(:, :)
      real(8), intent(out) :: c(:, :)
    end subroutine
    subroutine finish() bind(c)
    end subroutine
  end interface
  real(8) :: a(3, 8), b(8, 2), bordered(0:4, 0:3)
  integer :: rank, ranks, i

  a = reshape([(i, i=1, size(a))], shape(a))
  b = reshape([(mod(i, 5) - 1, i=1, size(b))], shape(b))
  bordered = -1

  call start(rank, ranks)
  call shared_matmul(a(:, rank + 1::ranks), b(rank + 1::ranks, :), bordered(1:3, 1:2))
  if (rank == 0) then
    print '(4f7.1)', transpose(bordered)
    print '(a, l2)', 'equal to matmul:', all(bordered(1:3, 1:2) == matmul(a, b))
  end if
  call finish()
end program
