! Sums of numbers that round, whose bits depend on the order and the precision of the additions.
program sums
  use ieee_arithmetic
  implicit none
  real :: r(70, 60), s(60, 50), x(5)
  real(8) :: d(70, 60), e(60, 50)
  integer :: i
  d = reshape([(sin(1.7d0*i)*10d0**mod(i, 5), i = 1, size(d))], shape(d))
  e = reshape([(cos(0.3d0*i)/3, i = 1, size(e))], shape(e))
  r = real(d)
  s = real(e)
  call show(real([sum(r), sum(r, r > 0), sum(r, 1), sum(r*r, 2), product(s(:9, 1)), dot_product(r(1, :), s(:, 2))], 8))
  call show([sum(d), sum(d, 2, d < 1), dot_product(d(1, :), e(:, 2)), dot_product(r(:, 1), d(:, 2)), norm2(d)])
  call show(real([matmul(r, s), matmul(r(::2, :), s), matmul(transpose(s), s), matmul(r, s(:, 1)), matmul(r(1, :), s)], 8))
  call show([matmul(d, e), matmul(d(::2, :), e), matmul(transpose(e), e), matmul(d(:3, :3), e(:3, 1)), matmul(d(1, :), e)])
  call show([real(matmul(r(:3, :3), s(:3, :2)), 8), real(matmul(r + 1, s), 8), matmul(r, e), real(matmul(r(:, 1), r), 8)])
  x = [1., ieee_value(1., ieee_positive_inf), 2., 3., 4.]
  print *, sum(x), sum(x(:2)), sum([x, -x]), sum(huge(1.)/x(3:)), sum(-0.*x(3:))
contains
  subroutine show(values)
    real(8), intent(in) :: values(:)
    integer(8) :: hash
    hash = 0
    do i = 1, size(values)
      hash = ieor(ishftc(hash, 7), transfer(values(i), hash))
    end do
    print '(z16)', hash
  end subroutine
end program
