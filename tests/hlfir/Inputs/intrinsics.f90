! The transformational intrinsics, on each type, with and without DIM and MASK, and on empty arrays.
program intrinsics
  use ieee_arithmetic
  implicit none
  integer :: a(3, 4), cube(2, 3, 2), i, d, zero, v(4)
  integer(1) :: tiny(4)
  integer(8) :: long(3, 4)
  integer(16) :: huge_ones(3)
  real :: r(3, 4), nan, x(5)
  real(8) :: q(4, 2), sq(3, 3)
  real(10) :: ext(3)
  complex :: z(3, 4)
  complex(8) :: zz(4)
  logical :: l(3, 4), yes
  logical(1) :: l1(4, 3)
  integer, allocatable :: low(:, :)
  integer, volatile :: vol(4)

  zero = command_argument_count()
  yes = zero == 0
  a = reshape([(mod(7*i, 11) - 4, i = 1, 12)], shape(a))
  cube = reshape(a, shape(cube))
  tiny = int(a(1, :), 1)
  long = a*3000000000_8
  huge_ones = a(:, 1)
  r = a*0.5
  q = reshape([(i*0.25d0, i = 1, 8)], [4, 2])
  ext = r(:, 2)
  z = cmplx(r, a(3:1:-1, :))
  zz = z(2, :)
  l = a > 0
  l1 = transpose(l)
  allocate (low(-1:1, 5:8), source=a)

  print *, sum(a), product(a, a /= 0), maxval(a), minval(a), count(l), any(l), all(l), sum(tiny), sum(long)
  print *, sum(r), product(r, l), maxval(r), minval(r, l), sum(z), product(z(:, 1)), sum(ext), sum(huge_ones)
  print *, maxval(huge_ones), minval(tiny), maxval(ext), maxval(long, yes), minval(r, .not. yes), sum(a, yes)
  print *, sum(a, 1), sum(a, 2, l), product(r, 2), maxval(low, 1), minval(r, 2, r > 9), sum(z, 1), sum(cube, 2)
  print *, count(l, 1), count(l1, 2, kind=8), any(l, 2), all(l1, 1), sum(a(:, 1), 1), count(l(1, :), 1), any(l1)
  print *, maxloc(a), minloc(low), maxloc(r, l), minloc(r, 1), maxloc(a, 2, a < 3), maxloc(a(:, 2), 1), maxloc(cube)
  print *, maxloc(a/4, back=.true.), minloc(a/4, 2, back=yes), maxloc(tiny, kind=1), minloc(a, mask=a > 99)
  print *, minloc(abs(r(2, :) - 1), 1), maxloc(r(:, 1), mask=yes), findloc(a, 3), findloc(a, 3, 2)
  do d = 1, 2
    print *, sum(a, d), maxval(r, d, l), count(l, d), any(l, d), all(l, d), product(a, d), minloc(a, d), sum(a + 1, d) + 1
    print *, cshift(a, 1, d), eoshift(a, -1, 9, d), size(sum(cube, d), 1)
  end do
  print *, sum(a(:zero, :)), product(r(:zero, 1)), maxval(a(:zero, :)), minval(r(:, :zero)), maxval(r(:zero, :), 1)
  print *, maxloc(a(:zero, :)), minloc(r(:zero, :), 1), any(l(:zero, 1)), all(l(:zero, 1)), sum(a(:zero, :), 2)
  print *, minval(tiny(:zero)), maxval(long(:, :zero), 2), cshift(a(:zero, 1), 2), matmul(a(:, :zero), q(:zero, :))
  nan = ieee_value(nan, ieee_quiet_nan)
  x = [nan, 2., nan, -1., 2.]
  print *, maxval(x), minval(x), maxloc(x), minloc(x), maxval(x(1:3:2)), maxloc(x(1:3:2)), minval(x, x /= x)
  x = ieee_value(nan, ieee_negative_inf)
  print *, maxval(x), maxloc(x), minval(-x), minloc(-x)
  v = -huge(1) - 1
  print *, maxval(v), maxloc(v)

  print *, dot_product(a(1, :), a(2, :)), dot_product(r(1, :), q(:, 1)), dot_product(z(1, :), zz), dot_product(tiny, zz)
  print *, dot_product(l(1, :), l1(:, 2)), dot_product(zz, r(2, :)), dot_product(a(:zero, 1), r(:zero, 1))
  print *, matmul(a, q), matmul(a, tiny), matmul(ext, a), matmul(z, zz), matmul(l, l1), matmul(transpose(r), r)
  print *, matmul(low, transpose(low)) + 1, matmul(a + 1, q*2), matmul(transpose(z), z(:, 1)), matmul(l(:, 1), l)
  sq = matmul(r, transpose(r))
  sq = matmul(sq, sq)
  sq(:, 1) = matmul(sq, sq(:, 2))
  sq = transpose(sq) - sq
  print *, sq, norm2(q), norm2(r, 1), norm2(q(:, 1)*1d200), norm2(r(:zero, 1))
  print *, cshift(a, 5), cshift(low, -1, 2), cshift(a, [1, 0, -1, 7]), cshift(a, tiny(1:3), 2), cshift(cube, a(1:2, 1:2), 2)
  print *, eoshift(a, 1), eoshift(r, -2, 9., 2), eoshift(a, [1, 0, -1, 7], a(1, :)), eoshift(l, 1), eoshift(z(:, 1), 1)
  print *, cshift(a(1, :) + 1, zero - 9) - eoshift(a(2, :)*2, zero + 1, zero), cshift(cshift(a, 1), 1, 2)
  a = cshift(a, 1) + cshift(a, -1, 2)
  a(1, :) = eoshift(a(1, :), -1)
  print *, a, reshape(a, [2, 2]), reshape(a(1, :), [3, 3], [0, -1]), reshape(a, [4, 3], order=[2, 1])
  print *, reshape(a(3:1:-1, :) + 1, [2 + zero, 6]), reshape(cube, [zero, 2]), shape(reshape(r, [2_8, 5_8]))
  print *, spread(tiny, 1, 2), spread(r(:, 1), 2, 2) + r(:, 1:2), spread(3, 1, 2), spread(a, 2, zero - 1), spread(l, 3, 1)
  a = spread(a(:, 4), 2, 4)*spread(a(1, :), 1, 3)
  print *, a, sum(spread(r(:, 1), 1, 3)*r(:, 1:3), 2), pack(a, l), unpack([(i, i = 1, 12)], l, a)
  r = r/maxval(r) - sum(r)/size(r)
  r(:, 1) = sum(r, 2)
  a = a(2, 2) + a
  print *, r, a, size(a + 1), shape(transpose(a)), lbound(low + 1), ubound(cshift(low, 1))
  vol = a(1, :)
  vol = vol(4:1:-1) + sum(vol)
  vol(2:3) = 0
  print *, vol, [(sum(a(:, i)), [i, -i], i = 1, 2)], [integer ::], [(real(i), i = 4, zero, -2)]
  call optional_arguments(a)
  call optional_arguments(a, l, yes, 5, [2, 1], [1, 1])
  call optional_arguments(a, l, .not. yes)
contains
  subroutine optional_arguments(a, mask, flag, fill, order, pad)
    integer :: a(:, :)
    logical, optional :: mask(:, :), flag
    integer, optional :: fill, order(:), pad(:)
    print *, sum(a, mask=mask), maxval(a, 1, mask), minloc(a, mask=mask, back=flag), product(a(:, 1), mask=flag)
    print *, eoshift(a, 1, fill), reshape(a, [2, 3], pad, order), index('abab', 'a', flag)
  end subroutine
end program
