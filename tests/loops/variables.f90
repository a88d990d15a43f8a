! Each kind of Fortran variable in nests that are optimised. The program prints sums of all that it computes.
module fields
  implicit none
  integer, parameter :: n = 70
  integer :: last
  real(8) :: scale = 1.5d0
  real(8), allocatable :: w(:, :)
  type grid
    integer :: m
    real(8), allocatable :: u(:, :)
  end type
contains
  subroutine product(a, b, c, bias)
    real(8) :: a(:, :), b(:, :), c(:, :), s
    real(8), optional :: bias
    integer :: i, j
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        s = 0
        do last = 1, size(a, 2)
          s = s + scale * a(i, last) * b(last, j)
        end do
        c(i, j) = s
      end do
    end do
    ! An absent argument is not read by loops with no iterations.
    do j = 1, merge(n, 0, present(bias))
      do i = 1, n
        c(j, i) = c(j, i) + bias
      end do
    end do
    print *, i, j, last, s
  end subroutine

  subroutine past_the_column(a, m)
    integer :: m, i, j
    real(8) :: a(m, *)
    do i = 1, 2 * m
      do j = 1, 30
        a(i, j) = a(i, j) * 0.5d0 + j
      end do
    end do
  end subroutine

  subroutine scaled(a, x)
    real(8), target :: a(:, :), x
    integer :: i, j
    do i = 1, n
      do j = 1, n
        a(i, j) = a(i, j) + x
      end do
    end do
  end subroutine
end module

program variables
  use fields
  implicit none
  real(8), target :: a(n, n), b(n, n), c(n, n)
  real(8) :: e(n, n), corner, first, block(n, n)
  real(8), pointer :: p(:, :), q
  equivalence (e(3, 3), corner)
  common /shared/ first, block
  type(grid) :: g
  integer :: i, j

  do concurrent (i = 1:n, j = 1:n)
    a(i, j) = 1d0 / (i + 2 * j)
    b(j, i) = 0.1d0 * i - 0.3d0 * j
  end do
  call product(a, b, c)
  call show(c)
  call product(a(n:1:-1, :), b(:, n:1:-1), c, 2d0)
  call show(c)
  call product(a(::2, :), b, c(::2, :))
  call past_the_column(c, n)
  call show(c)
  call scaled(c, c(5, 5))
  call show(c)

  allocate (w(0:n - 1, -1:n - 2), g%u(n, n))
  g%m = n
  first = 3
  do i = 1, g%m
    do j = 1, g%m
      w(i - 1, j - 2) = a(i, j) * first
      g%u(i, j) = b(j, i)
      block(i, j) = first + i
    end do
  end do
  call show(w + g%u + block)

  e = a
  p => c
  q => c(2, 2)
  do i = 1, n
    do j = 1, n
      e(i, j) = e(i, j) + corner
    end do
  end do
  do i = 1, n
    do j = 1, n
      p(i, j) = c(j, i) + q
    end do
  end do
  associate (x => a(4, 4))
    do i = 1, n
      do j = 1, n
        a(i, j) = a(i, j) + x
      end do
    end do
  end associate
  call show(a + c + e)
  print *, i, j
contains
  subroutine show(x)
    real(8) :: x(:, :)
    print *, iparity(ishftc(transfer(x, [0_8]), [(mod(i, 61), i = 1, size(x))]))
  end subroutine
end program
