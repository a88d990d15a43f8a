! Sections, bounds, pointers, WHERE, FORALL and DO CONCURRENT.
program arrays
  implicit none
  type cell
    integer(2) :: tag
    real(8) :: xs(-1:1)
    complex :: z
    character(4) :: name
  end type
  type(cell), target :: cells(4)
  integer, target :: a(0:3, -2:2), v(12)
  integer, pointer :: p(:, :), q(:)
  integer, allocatable :: h(:), g(:, :)
  real(8), pointer :: xs(:)
  integer :: i, j, total, scratch(3), seed
  integer, save :: big(300, 200) = 7, few(1000)
  integer, save, target :: fixed(6) = [1, 2, 3, 4, 5, 6]
  integer, pointer :: odd(:) => fixed(5:1:-2)
  character(3) :: names(2, 3)
  data (few(i), i=2, 900) /899*5/, few(1000) /1/
  data names /2*'ab', 3*'cde', 'f'/

  a = reshape([(i, i=1, 20)], shape(a))
  v = [(i*i, i=1, 12)]
  call show(a(3:0:-2, ::2))
  call show(a(1:0, :))
  p => a(1:, 0:)
  print *, lbound(p), ubound(p), is_contiguous(p), is_contiguous(a(:, 1:1))
  p(5:, -5:) => a
  print *, lbound(p), p(6, -4)
  p(1:3, 0:3) => v
  q => p(2, :)
  print *, q, associated(q, v(2::3)), odd, sum(big), few([2, 900, 1000]), names
  do i = 1, 4
    cells(i) = cell(i, [i, 2*i, 3*i], cmplx(i, -i), 'n'//achar(48 + i)//'xy')
  end do
  xs => cells(4:1:-1)%xs(0)
  print *, xs, cells%z%im, cells(2:3)%name(2:3), cells(::2)%tag
  call components(cells(2:))
  call explicit(a(2, :), 5)
  print *, a(2, :), v([3, 1, 2])
  v(2:) = v(:11)
  where (mod(v, 2) == 0)
    v = -v
  elsewhere(v > 50)
    v = 0
  end where
  forall (i=0:3, j=-2:1, i /= j) a(i, j) = a(j + 2, i - 2)
  print *, v, a
  h = [1, 2]
  h = [h, h + 2]
  allocate (g(-1:0, 3), source=reshape([(i, i=1, 6)], [2, 3]))
  print *, h, lbound(g), matmul(g, transpose(g)), maxloc(g), cshift(h, 1), pack(g, g > 3), spread(h(:2), 1, 2)
  total = 0
  seed = 10
  do concurrent(i=1:4, j=1:3, i /= j) local(scratch) local_init(seed) reduce(+:total)
    scratch = i*j
    seed = seed + sum(scratch)
    total = total + seed
  end do
  do concurrent(i=1:2) local_init(q)
    h(i) = q(i)
  end do
  print *, total, seed, h, ramp(3), size(ramp(-1))
  do i = huge(i) - 1, huge(i) - 3, -1
    block
      integer :: automatic(huge(i) - i)
      automatic = 1
      total = total + sum(automatic)
    end block
  end do
  print *, total
contains
  subroutine show(x)
    integer, intent(in) :: x(2:, :)
    print *, lbound(x), shape(x), x
  end subroutine
  subroutine components(c)
    type(cell) :: c(0:)
    c%xs(1) = c%z%re
    print *, c(1:)%xs(1), c%name(:2), c(2:0:-2)%z
  end subroutine
  subroutine explicit(x, n)
    integer :: n, x(n)
    x = x(n:1:-1)
  end subroutine
  function ramp(n)
    integer :: n, ramp(n), k
    ramp = [(k, k=1, n)]
  end function
end program
