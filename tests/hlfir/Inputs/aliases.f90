! Array assignments whose sides are one memory under two names, and variables that are declared in unusual ways.
module shared
  implicit none
  type node
    integer :: v(6)
    integer, allocatable :: w(:)
    integer, pointer :: p(:)
  end type
  type pair
    integer :: x, y
  end type
  integer :: global(6)
  integer, target :: aimed(6) = [1, 2, 3, 4, 5, 6]
  type(pair), target :: pairs(3) = pair(1, 2)
  character(4), target :: words(2) = ['abcd', 'efgh']
  integer, pointer :: odd(:) => aimed(1:5:2), third => aimed(3), ys(:) => pairs%y
  character(2), pointer :: middle => words(2)(2:3)
  type(node), target :: root
contains
  elemental integer function from_global(i)
    integer, intent(in) :: i
    from_global = global(7 - i)
  end function
  pure integer function ahead(v)
    integer, intent(in) :: v(2)
    ahead = v(2)
  end function
  function window(n) result(p)
    integer, intent(in) :: n
    integer, pointer :: p(:)
    p => aimed(n:n + 3)
  end function
  subroutine targets(a, b)
    integer, target :: a(:), b(:)
    a = b + 1
    b(2:) = aimed(:size(b) - 1)*2
  end subroutine
  subroutine components(x, y)
    type(node), target :: x
    type(node) :: y
    x%p => x%v(6:1:-1)
    x%v = x%p + 1
    x%w = x%v
    x%p => x%w(6:1:-1)
    x%w(:) = x%p*2
    y%p => aimed(6:1:-1)
    aimed = y%p - 1
    x%w = x%w(2:) + x%w(:5)
    x%w = [(x%w(size(x%w) - 1), x%w(1))]
  end subroutine
  subroutine by_value(n, s, v, p)
    integer, value, optional :: n
    character(3), value, optional :: s
    integer, value, optional :: v(3)
    type(pair), value, optional :: p
    if (present(n)) n = 0
    if (present(s)) s = 'new'
    if (present(v)) v = v(3:1:-1)
    if (present(v)) print *, v
    if (present(p)) print *, p
  end subroutine
  subroutine hand_on(n, s, v, p)
    integer, optional :: n, v(:)
    character(3), optional :: s
    type(pair), optional :: p
    call by_value(n, s, v, p)
    call assumed(v)
  end subroutine
  subroutine assumed(v)
    integer, optional, contiguous :: v(:)
    if (present(v)) v = v(size(v):1:-1)
  end subroutine
  subroutine unsized(a, b)
    integer :: a(2, *), b(1)
    a(:, 2) = a(2:1:-1, 1)
    a(1, 1:3) = a(2, 1:3)
    b(1:3) = b(3:1:-1)
    call inner
  contains
    subroutine inner
      a(:, 3) = a(:, 3) + b(2)
    end subroutine
  end subroutine
end module

function results(n) result(first)
  integer :: n, first(4), second(4)
  entry others(n) result(second)
  first = [1, 2, 3, n]
  first = first(4:1:-1)
  second = first
end function

subroutine overlays
  integer :: a(6), b(6), c(4), d(4), e(4), i, local(6), pointee(6)
  equivalence (a(2), b(1)), (c(3), e(1))
  common /block/ c, d
  pointer (address, pointee)
  a = [(i, i = 1, 6)]
  b(6) = 7
  b = a*2
  print *, a, b
  c = 1
  d = [5, 6, 7, 8]
  d = e + c
  e = c(4:1:-1) + d
  print *, c, d
  local = a
  address = loc(local(2))
  pointee(1:5) = local(1:5) + 1
  print *, local
  call captured
  print *, a, b
contains
  subroutine captured
    b = a + 1
  end subroutine
end subroutine

program aliases
  use shared
  use iso_c_binding
  implicit none
  integer :: i, j, k, a(6), m(4, 4), saved(6)
  integer, pointer :: p(:), q(:, :)
  integer, target :: t(4, 4)
  integer, allocatable :: v(:)
  class(*), allocatable :: any(:)
  type(node) :: other
  type(pair) :: list(4)
  character(3) :: s
  complex :: z(3)
  real(2) :: half(3)
  integer :: twice
  twice(k) = 2*k

  print *, odd, third, ys, middle
  global = [(i, i = 1, 6)]
  global = from_global([(i, i = 1, 6)])
  saved = global
  saved = from_host([(i, i = 1, 6)])
  a = saved
  forall (i = 1:5) a(6 - i) = ahead(a(6 - i))
  forall (i = 1:5) saved(i + 1) = ahead(saved(max(i - 1, 1)))
  print *, global, saved, a
  window(2) = window(1) + twice(3)
  aimed(3:) = window(1)
  odd = aimed(1:3)
  call targets(aimed(2:), aimed(:5))
  call components(root, other)
  print *, aimed, root%v, root%w
  call overlays

  t = reshape([(i, i = 1, 16)], [4, 4])
  p(1:16) => t
  p(5:8) = t(2, :)
  call c_f_pointer(c_loc(t), q, [2, 8])
  q(1, 1:4) = t(:, 1) + 1
  t(1:2, :) = transpose(t(:, 1:2))
  print *, t
  m = t
  do j = 2, 4
    k = j - 1
    m(j:, j) = m(j:, j) - m(j:, k)*m(k, j)
    m(k, :) = m(j, 4:1:-1) + m(:, k)
  end do
  i = 1
  associate (left => a(i:i + 3), whole => a, sum => a(1:2) + a(3:4))
    i = 2
    a(i:i + 3) = left + 1
    whole = a(6:1:-1) - 1
    left = whole(3:)*sum(2)
  end associate
  print *, m, a
  k = 2
  a(1:6:k) = a(1:6:k) + a(2:6:k)
  a(3:6:k) = a(1:4:k)*2
  a(2:5) = a(3:6) + a(1:4)
  a(a(1) - a(1) + 1:3) = 0
  v = a
  v = [(v(i) + 1, i = 1, 4)]
  v = v + v(1)
  v = v(1:3) + 1
  print *, a, v
  any = a
  select type (any)
  type is (integer)
    any = any(6:1:-1) + 1
    print *, any
  end select
  list = [(pair(i, -i), i = 1, 4)]
  list%x = list(4:1:-1)%y
  list(2:)%y = list(:3)%y + list(2:)%x
  list = list(4:1:-1)
  list(1) = pair(list(1)%y, list(1)%x)
  z = [(1, 2), (3, 4), (5, 6)]
  z%re = z(3:1:-1)%im
  z(2:)%im = abs(z(:2)%re) + real(z(:2)*z(2:))
  half = z%re
  half = half(3:1:-1)*2
  print *, list, z, real(half)
  block
    integer :: automatic(k + 2)
    automatic = a(3:)
    do concurrent (i = 1:2) local(saved)
      saved = i
      m(:, i) = automatic(4:1:-1) + saved(:4)
    end do
  end block
  s = 'old'
  call hand_on(k, s, a(1:6:2), list(1))
  call hand_on()
  call by_value(k + 1, s(1:1)//'ab', a(1:3) + 1, pair(1, 2))
  call unsized(a, global)
  print *, m, k, s, a, global
contains
  elemental integer function from_host(i)
    integer, intent(in) :: i
    from_host = saved(7 - i) + 1
  end function
end program
