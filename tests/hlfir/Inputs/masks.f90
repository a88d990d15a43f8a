! WHERE, FORALL and vector subscripts, with and without conflicts between their sides.
module parts
  implicit none
  type link
    integer, pointer :: p(:) => null()
    procedure(twice), pointer, nopass :: f => null()
  end type
  type bag
    integer, allocatable :: v(:)
    character(3) :: tag = 'new'
  end type
  integer :: calls = 0
contains
  pure integer function twice(n)
    integer, intent(in) :: n
    twice = 2*n
  end function
  pure integer function thrice(n)
    integer, intent(in) :: n
    thrice = 3*n
  end function
  function counted(a) result(r)
    integer, intent(in) :: a(:)
    integer :: r(size(a))
    calls = calls + 1
    r = a(size(a):1:-1)
  end function
  pure function grown(n) result(r)
    integer, intent(in) :: n
    integer, allocatable :: r(:)
    integer :: k
    r = [(k*n, k = 1, n)]
  end function
  elemental integer function share(a, b)
    integer, intent(in) :: a, b
    if (b == 0) error stop 'evaluated under a false mask'
    share = a/b
  end function
  pure function stars(n) result(s)
    integer, intent(in) :: n
    character(n) :: s
    s = repeat('*', n)
  end function
end module

program masks
  use parts
  implicit none
  integer :: a(8), b(8), m(4, 4), i, j, at(4)
  integer, target :: t(8)
  integer, allocatable :: w(:)
  logical :: l(8)
  logical(1) :: small(8)
  character(4) :: s(4)
  complex :: c(4)
  type(link) :: links(3)
  type(bag) :: bags(4)

  call reset
  where (b /= 0) a = a/b
  print *, a
  call reset
  where (b /= 0) a = share(a + 100, b)
  print *, a
  call reset
  where (a > 3) a = a(8:1:-1)
  print *, a
  call reset
  where (a(8:1:-1) > 3)
    a = 0
    b = a(8:1:-1)
  elsewhere (a > 6)
    a = -a
  elsewhere
    a = a + sum(a)
  end where
  print *, a, b
  call reset
  where (a > 2)
    where (b == 0)
      a = 1
    elsewhere (a/b > 2)
      a = 2
      b = maxval(a)
    elsewhere
      a = 3
    end where
    a = a + cshift(a, 1)
  elsewhere
    b = counted(a)
  end where
  print *, a, b, calls
  call reset
  where (counted(a) > 4) a = counted(a + 1) + 1
  print *, a, calls
  l = a > 4
  where (l) l = l(8:1:-1)
  small = l
  where (small) a = 77
  print *, l, a
  where (a > 100) a = counted(a)
  print *, calls
  call reset
  where (a > 4) a = a(1) + a(8)
  where (a > 4) a = [1, 2, 3, 4, 5, 6, 7, 8]*size(grown(3))
  where (a > 4) a = a + grown(8)
  print *, a
  s = ['ab  ', 'cd  ', 'ef  ', 'gh  ']
  where (s > 'b') s = s(4:1:-1)(1:2)//'!'
  print *, s
  where (s(:)(1:1) /= 'c') s(:)(2:4) = s(:)(1:3)
  print *, s
  c = [(cmplx(i, -i), i = 1, 4)]
  where (c%re > 2) c%im = c(4:1:-1)%re
  print *, c

  call reset
  forall (i = 2:8) a(i) = a(i - 1)
  print *, a
  forall (i = 1:8, a(9 - i) > 3) a(i) = a(9 - i)*2
  print *, a
  forall (i = 1:4, j = 1:4) m(i, j) = m(j, i)
  print *, m
  forall (i = 1:4)
    forall (j = 1:i) m(i, j) = m(j, i) + i
    m(i, i) = sum(m(:, i))
    m(i, :) = m(:, i) + m(i, 4:1:-1)
  end forall
  print *, m
  call reset
  forall (i = 1:4)
    where (m(i, :) > 6)
      m(:, i) = m(i, :)
    elsewhere (m(i, :) > 2)
      m(i, :) = -counted_pure(m(:, i))
    elsewhere
      m(i, :) = i
    end where
  end forall
  print *, m
  call reset
  a = [2, 3, 4, 5, 6, 7, 8, 1]
  forall (i = 1:8) a(a(i)) = i*10
  print *, a
  a = [3, 2, 1, 4, 1, 1, 1, 1]
  forall (i = 1:4)
    forall (j = 1:a(i)) m(j, i) = j
    a(i) = 1
    forall (j = a(i):4:2) m(j, i) = m(j, i) + 100
  end forall
  print *, m
  forall (i = 1:2)
    forall (j = 1:a(i) + 1)
      a(i + 2*j - 2) = 3
      m(j, i) = -1
    end forall
  end forall
  print *, a, m
  forall (i = 8:1:-3) a(i) = a(9 - i) + twice(i)
  forall (i = 1:4, i /= 2) s(i) = stars(i)//s(5 - i)
  print *, a, s
  forall (i = 1:4) s(i)(i:) = s(5 - i)(:i)
  print *, s
  forall (i = 1:4) m(1:i, i) = grown(i) + m(i, 1:i)
  print *, m
  t = [(i, i = 1, 8)]
  forall (i = 1:3) links(i)%p => t(i:2*i)
  forall (i = 1:3) links(i)%p => links(4 - i)%p
  print *, (links(i)%p, lbound(links(i)%p), i = 1, 3)
  forall (i = 1:3) links(i)%p(i:) => links(4 - i)%p
  print *, (links(i)%p, lbound(links(i)%p), i = 1, 3)
  forall (i = 1:3) links(i)%p(0:1) => t
  print *, (links(i)%p, lbound(links(i)%p), i = 1, 3)
  links(1)%f => twice
  links(2)%f => thrice
  links(3)%f => thrice
  forall (i = 1:3) links(i)%f => links(4 - i)%f
  print *, (links(i)%f(5), i = 1, 3)
  forall (i = 1:2) links(i)%p => null()
  print *, (associated(links(i)%p), i = 1, 3)
  do i = 1, 4
    bags(i) = bag(grown(i), achar(64 + i))
  end do
  forall (i = 1:4) bags(i) = bags(5 - i)
  print *, (bags(i)%v, bags(i)%tag, i = 1, 4)
  where (bags%tag > 'B') bags = bags(4:1:-1)
  print *, (bags(i)%v, bags(i)%tag, i = 1, 4)
  forall (i = 1:4) bags(i)%v(:) = bags(i)%v + bags(5 - i)%v(1)
  print *, (bags(i)%v, i = 1, 4)

  call reset
  at = [3, 1, 4, 2]
  a(at) = a(1:4)
  a(at + 4) = a(at)
  print *, a
  at(at) = [10, 20, 30, 40]
  print *, at
  at = [3, 1, 4, 2]
  m(at, at(4:1:-1)) = m
  m(2, at) = m(2, 1)
  print *, m
  w = grown(2)
  a(w) = 0
  a(grown(2) + 1) = -grown(2)
  where (at > 2) at(at) = at
  print *, a, at
  at = [3, 1, 4, 2]
  s(at) = s
  s(at)(2:3) = 'xyz'
  bags(at) = bags
  print *, s, (bags(i)%v, i = 1, 4)
  bags(at(1:2))%tag = ['one', 'two']
  forall (i = 1:4) m(at, i) = m(i, :)
  forall (i = 1:2) m(m(1:1, i)*0 + i, i) = [i]
  print *, bags%tag, m
  read (s(1), '(a)') s(2)
  print *, m(at, 1), sum(a(at))
contains
  subroutine reset
    a = [(i, i = 1, 8)]
    b = [0, 1, 2, 0, 1, 2, 0, 1]
    m = reshape([(i, i = 1, 16)], [4, 4])
  end subroutine
  pure function counted_pure(a) result(r)
    integer, intent(in) :: a(:)
    integer :: r(size(a))
    r = a(size(a):1:-1)
  end function
end program
