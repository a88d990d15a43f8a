! Assignments and temporaries of derived types: components, finalisation, polymorphism, defined assignment.
module things
  implicit none
  type base
    integer :: id = 7
  end type
  type, extends(base) :: child
    real, allocatable :: data(:)
  end type
  type noisy
    integer :: id = 0
  contains
    final :: end_noisy
  end type
  type own
    integer :: n = 0
  contains
    procedure :: set_own
    generic :: assignment(=) => set_own
  end type
  type outer
    type(own) :: inner
    integer :: k = 1
  end type
  type grid
    integer :: v(-1:2) = 3
    character(5) :: name = 'none'
    complex :: z = (1, 2)
    type(base) :: b(2)
    integer, pointer :: p(:) => null()
    character(:), allocatable :: text
    class(base), allocatable :: any
  end type
  type empty
  end type
  interface assignment(=)
    module procedure from_integer, from_text, from_array, to_logical
  end interface
  interface operator(+)
    module procedure add
  end interface
contains
  impure elemental subroutine end_noisy(x)
    type(noisy), intent(inout) :: x
    print *, 'final', x%id
  end subroutine
  elemental subroutine set_own(to, from)
    class(own), intent(inout) :: to
    type(own), intent(in) :: from
    to%n = from%n + 1000
  end subroutine
  elemental subroutine from_integer(to, n)
    type(base), intent(inout) :: to
    integer, intent(in) :: n
    to%id = -1
    to%id = n*2
  end subroutine
  elemental subroutine to_logical(to, n)
    logical, intent(out) :: to
    real, value :: n
    to = n > 0
  end subroutine
  subroutine from_text(to, s)
    type(grid), intent(inout) :: to
    character(*), intent(in) :: s
    to%name = '?????'
    to%name(2:) = s
  end subroutine
  pure subroutine from_array(to, v)
    type(grid), intent(inout) :: to
    integer, intent(in) :: v(:)
    integer :: i
    do i = 1, size(v)
      to%v(3 - i) = v(i) + lbound(v, 1)
    end do
  end subroutine
  elemental type(child) function add(x, y)
    type(child), intent(in) :: x, y
    add%id = x%id + y%id
    add%data = [x%data, y%data]
  end function
  type(noisy) function make_noisy(id)
    integer, intent(in) :: id
    make_noisy%id = id
  end function
  impure elemental type(noisy) function each_noisy(id)
    integer, intent(in) :: id
    each_noisy%id = id
  end function
  function many_noisy(n) result(r)
    integer, intent(in) :: n
    type(noisy) :: r(n)
    r%id = n
  end function
  function make(n) result(r)
    integer, intent(in) :: n
    class(base), allocatable :: r
    if (n > 0) then
      r = child(n, [1., 2.])
    else
      r = base(n)
    end if
  end function
  function make_many(n) result(r)
    integer, intent(in) :: n
    class(base), allocatable :: r(:)
    integer :: i
    r = [(child(i, [real(i)]), i = 1, n)]
  end function
  function children(n) result(r)
    integer, intent(in) :: n
    type(child) :: r(n)
    integer :: i
    r = [(child(i, [real(i), 0.]), i = 1, n)]
  end function
  impure elemental subroutine show(x)
    class(*), intent(in) :: x
    select type (x)
    type is (child)
      if (allocated(x%data)) print *, 'child', x%id, x%data
    type is (base)
      print *, 'base', x%id
    type is (integer)
      print *, 'integer', x
    type is (real)
      print *, 'real', x
    type is (character(*))
      print *, 'text ', x
    end select
  end subroutine
  subroutine show_all(x)
    class(base), intent(in) :: x(:)
    print *, lbound(x), size(x)
    call show(x)
  end subroutine
  subroutine show_packed(x, n)
    integer, intent(in) :: n
    class(base), intent(inout) :: x(n)
    call show(x)
    x%id = x%id + 1
  end subroutine
  subroutine by_value(x)
    type(child), value :: x
    x%data = 0
    call show(x)
  end subroutine
  subroutine bump(v, n)
    integer, intent(in) :: n
    integer, optional, intent(inout) :: v(n)
    if (present(v)) v = v + 1
    print *, present(v)
  end subroutine
  subroutine pass_on(v, s, g)
    integer, optional, intent(inout) :: v(0:)
    character(*), optional, intent(in) :: s(:)
    class(base), optional :: g(2:)
    call bump(v, 2)
    if (present(v)) print *, lbound(v), v(0)
    if (present(s)) print *, s//'|', len(s)
    if (present(g)) print *, lbound(g), g(2)%id
  end subroutine
  subroutine explicit(v, n, s)
    integer, intent(in) :: n
    integer, optional :: v(2:n)
    character(n), optional :: s
    if (present(v)) print *, v, lbound(v)
    if (present(s)) print *, s
    call pass_on(v)
  end subroutine
  subroutine any_rank(v)
    integer :: v(..)
    print *, rank(v), lbound(v), shape(v)
    call packed_rank(v)
    select rank (v)
    rank (1)
      v = v(size(v):1:-1)
    end select
  end subroutine
  subroutine packed_rank(v)
    integer, contiguous :: v(..)
    print *, is_contiguous(v), size(v)
  end subroutine
  elemental integer function plus(a, b)
    integer, intent(in) :: a
    integer, intent(in), optional :: b
    plus = a
    if (present(b)) plus = a + b
  end function
  subroutine maybe(a, b)
    integer :: a(:)
    integer, optional :: b(:)
    a = plus(a, b)
    print *, a, max(a, 3, b)
  end subroutine
end module

subroutine finalisation
  use things
  implicit none
  type(noisy) :: x, xs(2)
  type(noisy), allocatable :: y, ys(:)
  x = noisy(1)
  x = make_noisy(2)
  y = x
  y = make_noisy(3)
  xs = x
  xs = each_noisy([4, 5])
  xs = many_noisy(2)
  xs(1)%id = 6
  xs = xs(2:1:-1)
  ys = xs
  ys = [ys, make_noisy(8)]
  print *, size(each_noisy([9, 10]))
  xs([2, 1]) = ys(1:2)
  where (xs%id > 2) xs = noisy(11)
  print *, 'end'
end subroutine

program objects
  use things
  implicit none
  type(child) :: c(3), d
  type(child), allocatable :: cs(:)
  type(base) :: b(4)
  class(base), allocatable :: p, ps(:), qs(:, :)
  class(*), allocatable :: u, us(:)
  type(own) :: o(3)
  type(outer) :: x(2), y
  type(grid), target :: g(3), h
  type(empty) :: e(2), f
  integer, allocatable :: v(:), w(:, :), k
  integer, pointer :: q(:)
  integer, target :: t(6)
  logical :: l(2)
  integer :: i

  call finalisation
  c = children(3)
  c = c(3:1:-1)
  d = c(1) + c(2)
  c = c + d
  call show(c)
  call show((d))
  call by_value(d)
  call show(d)
  cs = [d, c(1) + d, (child(i, null()), i = 1, 2)]
  cs = cs(1:2)
  call show(cs + cs + cs)
  call show(merge(c, d, [.true., .false., .true.]))
  call show(cshift(c, 1))
  call show(transpose(reshape([c, c], [2, 3])))
  call show(eoshift(c, 1, d))
  b(1:3) = c%base
  call show_all(c%base)
  c(2:3)%base = b(1:2)
  d%base = base(44)
  call show(d)
  print *, c%id

  p = make(1)
  call show(p)
  p = make(0)
  call show((p))
  ps = make_many(3)
  call show_all((ps))
  call show_all(ps(3:1:-2))
  call show_packed(ps(3:1:-2), 2)
  call show_all(ps([2, 1]))
  ps = ps(2:3)
  call show_all(cshift(ps, 1))
  call show_all(merge(ps, ps(2:1:-1), [.true., .false.]))
  qs = reshape(ps, [1, 2])
  qs = transpose(qs)
  call show(qs)
  call show(spread(ps(1), 1, 2))
  call show(pack(ps, [.false., .true.]))
  associate (r => make_many(2), s => c(2:3)%id + 1)
    call show(r)
    print *, s
  end associate
  u = 3
  call show(u)
  u = 'word'//'s'
  call show(u)
  u = d
  call show((u))
  us = [1., 2.]*2
  call show(us)
  us = 5.
  us = ['ab', 'cd']
  us = us(2:1:-1)
  call show(us)
  u = .true.
  u = 1 > i

  o = [own(1), own(2), own(3)]
  o = o(3:1:-1)
  o(1) = o(2)
  o = o(2)
  print *, o
  where (o%n > 0) o = o(3:1:-1)
  forall (i = 1:3) o(i) = o(4 - i)
  o([2, 1, 3]) = o
  print *, o
  x = y
  y = x(1)
  x = [y, y]
  print *, x, y
  b = [1, 2, 3, 4]
  b = b(4:1:-1)%id
  b(1) = b(1)%id
  b(2:3) = b(2)%id + 1
  where (b%id > 10) b = b%id + 1
  l = [1., -1.]
  print *, b, l
  h%name = 'abcde'
  h = h%name
  h%v = [1, 2, 3, 4]
  h = h%v
  h = h%v(0:)*2
  forall (i = 1:3) g(i) = h%v + g(4 - i)%v + i
  print *, h%name, h%v, g%v(0), g%z%im, g%b(2)%id, g(2)%b%id, g%name(2:3), lbound(h%v), lbound(h%v(:))
  g%v(1) = g(3:1:-1)%v(-1)
  g%z%re = [1, 2, 3]
  g(2:3)%name(1:2) = g(1:2)%name(3:4)
  g(1)%b = g(2)%b(2:1:-1)
  h%text = 'deferred'
  h%text = h%text(3:)//h%text
  h%any = d
  g = h
  h%text = ''
  g(2) = g(3)
  print *, g(2)%text, len(h%text), g%v(1)
  call show(g(2)%any)
  e = f
  f = e(1)

  v = [1, 2, 3]
  v = [v, v]
  v = v(2:)
  v = v(size(v):1:-1) + 1
  print *, v, lbound(v)
  deallocate (v)
  v = h%v(:)
  print *, v, lbound(v)
  v = [5, 6, 7, 8]
  print *, v, lbound(v)
  v = pack(v, v > 6)
  v = 3
  k = 4
  k = k + 1
  w = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  w = transpose(w)
  w = matmul(w, transpose(w))
  print *, v, lbound(v), k, w, shape(w)
  v = w(2:1, 1)
  print *, size(v), allocated(v)
  t = [(i, i = 1, 6)]
  q(3:) => t(6:1:-2)
  v = q
  t(1:3) = q
  h%p => t
  h%p(2:) = t(:5)
  print *, v, lbound(v), t
  call pass_on(t(1:6:3), ['ab', 'cd'], ps)
  call pass_on()
  call explicit(t, 3, 'abcdef')
  call explicit(n=3)
  call bump(q, 3)
  q => null()
  call bump(q, 3)
  call bump(g%v(0), 3)
  call any_rank(t(1:6:2))
  call any_rank(w(1:3:2, :))
  call maybe(t(1:2))
  call maybe(t(1:2), t(3:4))
  print *, t, g%v(0)
end program
