! A binary tree of tasks, with little work in each.
program tasks
  implicit none
  integer :: answer
  !$omp parallel
  !$omp single
  answer = fibonacci(30)
  !$omp end single
  !$omp end parallel
  print '(i0)', answer
contains
  recursive integer function fibonacci(n) result(f)
    integer, intent(in) :: n
    integer :: x, y
    f = n
    if (n < 2) return
    !$omp task shared(x)
    x = fibonacci(n - 1)
    !$omp end task
    !$omp task shared(y)
    y = fibonacci(n - 2)
    !$omp end task
    !$omp taskwait
    f = x + y
  end
end
