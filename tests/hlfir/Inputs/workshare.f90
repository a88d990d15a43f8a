! Each kind of statement in a WORKSHARE, in a region and in an orphaned construct.
module work
  implicit none
contains
  elemental integer function doubled(a)
    integer, intent(in) :: a
    doubled = 2*a
  end function
  subroutine orphan(a, b)
    integer :: a(:), b(:)
    !$omp workshare
    a = a + b
    b = a(size(a):1:-1)
    !$omp end workshare nowait
  end subroutine
end module

program workshare
  use work
  implicit none
  integer, parameter :: n = 500
  integer :: a(n), b(n), m(40, 40), total, visits, i
  integer, allocatable :: c(:)
  character(3) :: s(n)
  a = [(mod(i*i, 17), i = 1, n)]
  visits = 0
  !$omp parallel num_threads(3)
  !$omp workshare
  b = a + 1
  a = a(1) + a
  a(2:) = a(:n - 1) + b(2:)
  total = sum(a) + maxval(b)
  visits = visits + 1
  b = cshift(a, 1) + total
  where (a > 9)
    a = mod(b, 13)
  elsewhere
    b = -a
  end where
  c = a + b
  forall (i = 1:n) a(i) = a(n + 1 - i) + c(i)
  b = doubled(a) + b
  m = 1
  m = matmul(m, m) + spread(a(:40), 1, 40)
  s = achar(65 + mod(abs(a), 26))//'!'
  !$omp atomic
  visits = visits + 1
  !$omp critical
  visits = visits + 1
  !$omp end critical
  !$omp end workshare
  call orphan(a, b)
  !$omp end parallel
  !$omp parallel workshare num_threads(2)
  c = c*3
  a = a + c
  !$omp end parallel workshare
  !$omp target map(m)
  m(:, 1) = m(40:1:-1, 1) + doubled(3)
  !$omp end target
  !$omp parallel do
  do i = 2, 40
    m(:, i) = m(40:1:-1, i) + doubled(i + 1)
  end do
  print *, total, visits, sum(a*[(i, i = 1, n)]), sum(b*[(i, i = 1, n)]), sum(c), sum(m), s(1:9)
end program
