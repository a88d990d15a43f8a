! Small solvers in the style of real programs: COMMON blocks, orphaned loops, work arrays and a pipeline of flags.
module grids
  implicit none
  real(8), allocatable :: u(:, :, :), v(:, :, :)
  integer, allocatable :: done(:)
  type particle
    real(8) :: x(3), mass
    integer :: cell
  end type
contains
  ! Called by every thread. All of them read the shared `total` after the barrier.
  subroutine dot(n, x, y, total)
    integer :: n, i
    real(8) :: x(n), y(n), total
    !$omp barrier
    !$omp single
    total = 0
    !$omp end single
    !$omp do reduction(+:total)
    do i = 1, n; total = total + x(i) * y(i); end do
  end

  subroutine conjugate_gradient(n)
    integer :: n, i, k, step, starts(n + 1), columns(3 * n)
    real(8) :: values(3 * n), x(n), r(n), p(n), q(n), rho, before, pq, row
    k = 1
    do i = 1, n
      starts(i) = k
      columns(k:k + 2) = [i, 1 + mod(i + 6, n), 1 + mod(i + n - 8, n)]
      values(k:k + 2) = [4d0, -1d0, -1d0]
      k = k + 3
    end do
    starts(n + 1) = k
    x = 0; r = [(mod(i, 5), i = 1, n)]; p = r
    !$omp parallel default(shared) private(step, k, row, before)
    call dot(n, r, r, rho)
    do step = 1, 25
      !$omp do
      do i = 1, n
        row = 0
        do k = starts(i), starts(i + 1) - 1; row = row + values(k) * p(columns(k)); end do
        q(i) = row
      end do
      call dot(n, p, q, pq)
      before = rho
      !$omp do
      do i = 1, n
        x(i) = x(i) + before / pq * p(i); r(i) = r(i) - before / pq * q(i)
      end do
      call dot(n, r, r, rho)
      !$omp do
      do i = 1, n; p(i) = r(i) + rho / before * p(i); end do
    end do
    !$omp end parallel
    print '(a,2(1x,f0.6))', 'conjugate gradient', sum(x), x(17)
  end

  subroutine line_sweeps(n)
    integer :: n, i, j, k
    real(8) :: line(64), weight, norm(2)
    common /work/ line, weight
    !$omp threadprivate(/work/)
    allocate(u(n, n, 0:n), v(n, n, 0:n))
    weight = 0.25d0; norm = 0
    !$omp parallel copyin(weight) private(i, j)
    !$omp do collapse(2) schedule(static)
    do k = 0, n
      do j = 1, n
        do i = 1, n; u(i, j, k) = mod(i * j + k, 8); end do
      end do
    end do
    !$omp do schedule(guided) reduction(+:norm)
    do k = 0, n
      do j = 1, n
        line(:n) = u(:, j, k)
        call smooth(n)
        v(:, j, k) = line(:n) + cshift(u(:, j, k), 1)
        norm = norm + [sum(v(:, j, k)), 1d0]
      end do
    end do
    !$omp end parallel
    print '(a,2(1x,f0.4))', 'sweeps', norm
  end

  subroutine smooth(n)
    integer :: n, i
    real(8) :: line(64), weight
    common /work/ line, weight
    !$omp threadprivate(/work/)
    do i = 2, n; line(i) = line(i) + weight * line(i - 1); end do
  end

  ! Each thread spins until the one before it has done the same plane.
  subroutine wavefront(n)
    use omp_lib
    integer :: n, i, j, k, me
    allocate(done(-1:omp_get_max_threads()), source=0)
    done(-1) = n
    !$omp parallel private(me, k)
    me = omp_get_thread_num()
    do k = 1, n
      do while (done(me - 1) < k)
        !$omp flush(done)
      end do
      !$omp do schedule(static)
      do j = 2, n
        do i = 2, n; u(i, j, k) = (u(i - 1, j, k) + u(i, j - 1, k) + u(i, j, k - 1)) / 4 + 1; end do
      end do
      !$omp end do nowait
      !$omp flush
      done(me) = k
      !$omp flush(done)
    end do
    !$omp end parallel
    print '(a,1x,f0.6)', 'wavefront', sum(u)
  end

  subroutine binning(n)
    integer :: n, i, counts(8), tries
    type(particle) :: all(n), one
    character(8) :: label
    counts = 0
    !$omp parallel do private(one, label, tries) schedule(dynamic, 16)
    do i = 1, n
      one = particle([i, 2 * i, 3 * i], 1d0, 0)
      write (label, '(i0)') i * i
      tries = 0
10    tries = tries + 1
      if (mod(i + tries, 3) /= 0) goto 10
      select case (label(1:1))
      case ('1':'3'); one%cell = tries
      case default; one%cell = 8 - cell_of(one)
      end select
      all(i) = one
      !$omp atomic
      counts(one%cell) = counts(one%cell) + 1
    end do
    print '(a,9(1x,i0))', 'binning', counts, sum(all%cell)
  contains
    integer function cell_of(p)
      type(particle) :: p
      cell_of = mod(int(sum(p%x)) + n, 5)
    end
  end

  ! Nests that -O3 rearranges, on each thread's share, with scalars that are private in each way.
  subroutine products(n, a, b, c)
    integer :: n, i, j, k, l
    real(8) :: a(n, n), b(n, n), c(n, n, 4), dot, carried, total
    a = reshape([(mod(i, 7), i = 1, n * n)], [n, n]); b = transpose(a) - 2; c = 0; carried = 3; total = 0
    !$omp parallel do private(dot) firstprivate(carried) lastprivate(k) reduction(+:total)
    do l = 1, 4
      do i = 1, n
        do j = 1, n
          dot = 0
          do k = 1, n; dot = dot + a(i, k) * b(k, j); end do
          c(i, j, l) = dot * l + carried
        end do
      end do
      do i = 1, n
        do j = 1, n; total = total + c(i, j, l); end do
      end do
    end do
    print '(a,2(1x,f0.1),1x,i0)', 'products', total, c(2, 3, 4), k
  end

  recursive subroutine sort(a)
    integer :: a(:), pivot, low, high
    if (size(a) < 2) return
    pivot = a(size(a) / 2); low = count(a < pivot); high = count(a <= pivot) + 1
    a = [pack(a, a < pivot), pack(a, a == pivot), pack(a, a > pivot)]
    !$omp task shared(a) if(low > 20)
    call sort(a(:low))
    !$omp end task
    call sort(a(high:))
    !$omp taskwait
  end

  ! The task outlives the call.
  subroutine later(x)
    integer :: x
    !$omp task shared(x)
    x = x + 41
    !$omp end task
  end
end

use grids
integer :: keys(2000), i, late
real(8) :: a(70, 70), b(70, 70), c(70, 70, 4)
call conjugate_gradient(500)
call line_sweeps(12)
call wavefront(12)
call binning(300)
call products(70, a, b, c)
keys = [(mod(i * 7919, 1013), i = 1, size(keys))]
!$omp parallel
!$omp single
call sort(keys)
block
  integer :: answer
  answer = 1
  call later(answer)
  !$omp taskwait
  late = answer
end block
!$omp end single
!$omp end parallel
print '(a,1x,l1,2(1x,i0))', 'sorted', all(keys(2:) >= keys(:size(keys) - 1)), sum(keys), late
end
