! Character expressions and assignments, in each kind.
module words
  implicit none
contains
  function echo(s, n) result(r)
    character(*), intent(in) :: s
    integer, intent(in) :: n
    character(len(s)*n) :: r
    r = repeat(s, n)
  end function
  function grown(s) result(r)
    character(*), intent(in) :: s
    character(:), allocatable :: r
    r = '<'//trim(s)//'>'
  end function
  elemental function flipped(s) result(r)
    character(*), intent(in) :: s
    character(len(s)) :: r
    integer :: i
    do i = 1, len(s)
      r(i:i) = s(len(s) + 1 - i:len(s) + 1 - i)
    end do
  end function
  function pairs(s) result(r)
    character(*), intent(in) :: s
    character(len(s) + 1) :: r(2)
    r = [s//'1', s//'2']
  end function
  subroutine change(s, t)
    character(*) :: s(:), t
    character(len(t)) :: copy(size(s)), grid(2, size(s))
    copy = s
    grid = spread(copy, 1, 2)
    s = t
    t = copy(2)
    s(2:)(2:) = copy(:size(s) - 1)
    print *, copy, grid(2, :), transpose(grid), grid(1, 2)(2:3)
  end subroutine
  subroutine flat(s)
    character(2) :: s(*)
    print *, s(1:3)
    s(2) = '__'
  end subroutine
  subroutine one(c)
    character, value :: c
    c = achar(iachar(c) + 1)
    print *, c
  end subroutine
  character(4) function fixed()
    fixed = 'fx'
  end function
end module

program strings
  use words
  implicit none
  character(6) :: a, b(3), m(2, 2)
  character(0) :: nothing
  character(:), allocatable :: d, ds(:)
  character(4), allocatable :: e, es(:)
  character(:), pointer :: p, ps(:)
  character(6), target :: t, ts(3)
  character(5, 4) :: wide, wides(2)
  character(3, 2) :: half
  character(1) :: c, cs(4)
  integer :: i, n
  logical :: back

  n = 2 + command_argument_count()
  a = 'abcdefgh'
  a(2:) = a
  print *, a
  a = a(3:)
  a = a(n:n + 1)//a
  nothing = a
  print *, a, '|', nothing, '|', a(4:n), len(a(5:n))
  a = nothing
  b = ['one  ', 'two  ', 'three']
  b = b(3:1:-1)
  b(2:3) = b(1:2)(2:)
  print *, a, b, flipped(b), flipped(b//'x')//'y'
  b = b(2)(1:n)
  b(1) = echo('ab', n)//fixed()
  print *, b, pairs(trim(b(2))), len(pairs(a)//'abc'), len(b//a), grown(b(2))//grown('')
  d = 'x'
  do i = 1, 3
    d = d//trim(b(i))//d
  end do
  print *, d, len(d)
  d = d(2:4)
  d(:) = 'longer'
  e = 'toolong'
  print *, d, e
  e = 'a'
  ds = b(:)(1:3)
  ds = [ds, 'new']
  ds = ds//'!'
  print *, e, ds, len(ds), size(ds)
  ds = 'scalar'
  print *, ds, len(ds)
  es = ds
  es = es(2:3)(2:)
  print *, es, len(es), size(es)
  t = 'target'
  ts = t
  p => t(2:4)
  p = t
  ps => ts(1:3:2)(3:5)
  ps = ['12', '34']
  print *, t, ts, len(ps), ps(2)(2:2)
  call change(b, a)
  call change(ts(3:1:-1)(2:5), t(1:3))
  call flat(ts(1:3:2))
  call flat(b//'z')
  call flat('abcdefgh')
  call one(t(1:1))
  call one('a')
  print *, a, b, ts, t
  print *, a < t, a == a//'  ', 'ab' < 'ab'//achar(1), a(1:n) >= t, llt(a, t), b /= b(2), achar(200) > a(1:1)
  back = n > 1
  print *, index(t, 'r'), index(t, 't', back), index(t, nothing), index(t, nothing, .true.), index(b, 'o', kind=8)
  print *, max(a, t), min('b', t, 'ab'), len(max(a(1:n), t)), '|'
  print *, adjustl('  a'//t), adjustr(b), len_trim(b), trim(nothing), scan(b, 'eo'), verify(t, 'ta')
  print *, maxval(b), minval(b), maxloc(b), minloc(b, 1), maxval(b, mask=b < 'a'//t) == 'x'
  m = reshape([character(6) :: 'a', 'bb', 'ccc', t], [2, 2])
  print *, transpose(m), cshift(m, 1, 2), eoshift(m, 1), eoshift(b, -1, 'filler'), maxval(m, 1), minval(m, n)
  print *, [character(n) :: 'abc', t, (b(i), i = 1, n)], merge(a, t, back), merge(b, t, b > 'n'), (t), (b)
  wide = 4_'wi'
  wide = wide(1:2)//wide
  wides = [wide, 4_'other']
  wides = wides(2:1:-1)(2:)
  half = 2_'h'
  half = trim(half)//half
  a = wide
  wide = t
  print *, a, wide == 4_'x', len_trim(wides), ichar(half(2:2)), ichar(half(3:3)), index(wide, 4_'a'), wide < wides
  cs = ['a', 'b', 'c', 'd']
  c = cs(2)
  cs(2:) = cs(:3)
  cs(1) = char(ichar(c) + 5)
  print *, cs, c, achar(iachar(cs) + 1), transfer(cs, a(1:4)), transfer(t, cs), count(cs == 'a')
  select case (trim(c)//'x')
  case ('bx')
    print *, 'chosen'
  end select
  do i = 1, 200000
    d = echo('0123456789', 10*n)//t
    if (i < 0) exit
  end do
  print *, len(d)
end program
