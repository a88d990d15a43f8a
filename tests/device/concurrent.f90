! REQUIRES: opencl, llc-22, flang-22, clang-22
! RUN: terrace run %s > %t.host
! RUN: terrace run --device=opencl --remarks --profile %s 2> %t.log | diff %t.host -
! RUN: FileCheck %s < %t.log
program concurrent
  implicit none
  real, allocatable :: a(:, :), b(:, :), absent(:)
  real :: rows(0:40), total
  integer :: i, j, k, step, n, last

  n = 41
  allocate (a(n, n), b(n, n))
  do j = 1, n
    do i = 1, n
      a(i, j) = mod(i * j, 7)
      b(i, j) = 0
    end do
  end do

  do step = 1, 30
    ! CHECK: :[[@LINE+1]]:5: remark: 'do concurrent' runs on the device
    do concurrent (i = 2:n - 1, j = 2:n - 1)
      b(i, j) = 0.25 * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
    end do
    ! CHECK: :[[@LINE+1]]:5: remark: 'do concurrent' runs on the device
    do concurrent (j = n - 1:2:-1, i = 2:n - 1, b(i, j) > 1.5)
      a(i, j) = b(i, j)
    end do
  end do

  ! CHECK: :[[@LINE+1]]:3: remark: 'do concurrent' runs on the device
  do concurrent (i = 1:n) local(total)
    total = 0
    do k = 1, i
      if (a(i, k) > 2) then
        total = total + a(i, k)
      else
        total = total - 1
      end if
    end do
    rows(i - 1) = total
  end do

  ! An array that is not allocated must not be copied.
  do concurrent (i = 1:n)
    if (n < 0) absent(i) = 1
  end do

  ! CHECK: :[[@LINE+2]]:3: remark: 'do concurrent' stays on the host: it writes a scalar that is used outside it
  last = 0
  do concurrent (i = 1:n)
    if (i == 7) last = i
  end do
  print *, a(20, 21), b(3, 39), rows(0), rows(17), rows(40), last
end program

! Each grid goes there once, and comes back once. So does `rows`.
! CHECK-DAG: % 30 {{.*}} do concurrent on the device
! CHECK-DAG: % 3 {{.*}} copy to the device
! CHECK-DAG: % 3 {{.*}} copy to the host
