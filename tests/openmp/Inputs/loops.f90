! Loops and the other ways to share work. What it prints does not depend on the number of threads.
module loops
  use omp_lib
  implicit none
  integer, parameter :: n = 103
contains
  subroutine show(name, a)
    character(*) :: name
    integer :: a(:), i
    print '(a,2(1x,i0))', name, sum(a), sum([(int(a(i), 8) * i, i = 1, size(a))])
    a = 0
  end

  subroutine schedules(chunk)
    integer :: chunk, a(n), owner(n), i, team
    a = 0
    !$omp parallel
    !$omp do
    do i = 1, n; a(i) = a(i) + i; end do
    !$omp do schedule(static, chunk)
    do i = n, 1, -2; a(i) = a(i) + 1000; end do
    !$omp do schedule(dynamic)
    do i = 3, n, 7; a(i) = a(i) * 2; end do
    !$omp do schedule(monotonic: dynamic, chunk)
    do i = 1, n; a(i) = a(i) + 1; end do
    !$omp do schedule(nonmonotonic: guided, 2)
    do i = 2, n, 3; a(i) = a(i) - 5; end do
    !$omp do schedule(auto)
    do i = 1, n; a(i) = a(i) + 7; end do
    !$omp do schedule(runtime)
    do i = 1, n; a(i) = a(i) * 3; end do
    !$omp do schedule(simd: static, 4)
    do i = 1, n; a(i) = a(i) + 2; end do
    !$omp do
    do i = chunk, 1; a(i) = -1; end do
    !$omp do schedule(dynamic)
    do i = 1, chunk, -1; a(i) = -1; end do
    !$omp end do nowait
    !$omp end parallel
    call show('schedules', a)
    !$omp parallel
    !$omp single
    team = omp_get_num_threads()
    !$omp end single
    !$omp do schedule(static, chunk)
    do i = 1, n; owner(i) = omp_get_thread_num(); end do
    !$omp end parallel
    print '(a,2(1x,l1))', 'round robin', all(owner == [(mod((i - 1) / chunk, team), i = 1, n)]), team == omp_get_max_threads()
  end

  subroutine bounds()
    integer(8) :: k, wide
    integer(1) :: b
    integer :: i, j, l, a(n), total
    wide = 0; total = 0; a = 0
    !$omp parallel do reduction(+:wide)
    do k = 5000000000_8, 9000000000_8, 1000000000_8; wide = wide + k; end do
    !$omp parallel do reduction(+:total)
    do b = -100, 100, 3; total = total + abs(b); end do
    !$omp parallel do reduction(+:total) schedule(static, 2)
    do i = huge(i) - 9, huge(i) - 1; total = total + 1; end do
    !$omp parallel do collapse(3) schedule(dynamic, 2) lastprivate(i, j, l)
    do i = 1, 4
      do j = 9, 1, -2
        do l = 0, 4
          a((i - 1) * 25 + (j / 2) * 5 + l + 1) = i * j + l
        end do
      end do
    end do
    print '(a,5(1x,i0))', 'bounds', wide, total, i, j, l
    !$omp parallel do collapse(2)
    do i = 1, 10
      do k = 1, 10
        if (mod(k, 3_8) == 0) cycle
        a(i * 10 + k - 10) = a(i * 10 + k - 10) + i - int(k)
      end do
    end do
    call show('collapse', a)
  end

  subroutine in_order()
    integer :: i, hash
    hash = 1
    !$omp parallel do ordered schedule(dynamic, 2)
    do i = 1, n
      if (mod(i, 4) == 0) cycle
      !$omp ordered
      hash = mod(hash * 31 + i, 10007)
      !$omp end ordered
    end do
    !$omp parallel do ordered
    do i = n, 1, -1
      call orphan_ordered(hash, i)
    end do
    print '(a,1x,i0)', 'ordered', hash
  end

  subroutine orphan_ordered(hash, i)
    integer :: hash, i
    !$omp ordered
    hash = mod(hash * 17 + i, 10007)
    !$omp end ordered
  end

  subroutine orphan(a)
    integer :: a(:), i
    !$omp do
    do i = 1, size(a); a(i) = a(i) + i; end do
    !$omp barrier
    !$omp single
    a(1) = a(1) + 100
    !$omp end single
  end

  subroutine vectors()
    integer :: a(n), i, j, total, last
    total = 0; j = 5
    !$omp simd simdlen(4) safelen(8)
    do i = 1, n; a(i) = 2 * i; end do
    !$omp simd reduction(+:total) lastprivate(last)
    do i = 1, n; last = a(i); total = total + last; end do
    !$omp parallel do simd reduction(+:total)
    do i = 1, n; total = total + a(i); end do
    !$omp simd linear(j:2)
    do i = 1, n; a(i) = j; j = j + 2; end do
    print '(a,3(1x,i0))', 'simd', total, last, j
    call show('linear simd', a)
    j = 3
    !$omp parallel
    !$omp do linear(j:3)
    do i = 1, n; a(i) = j; j = j + 3; end do
    !$omp end parallel
    call show('linear do', a)
    !$omp parallel
    !$omp loop
    do i = 1, n; a(i) = i; end do
    !$omp end parallel
    call show('loop', a)
  end

  subroutine blocks()
    integer :: a(n), b(n), x, total, team(4)
    a = 0; total = 0; team = 0
    !$omp parallel
    !$omp sections lastprivate(x) reduction(+:total)
    a(1) = 1; x = 1; total = total + 1
    !$omp section
    a(2) = 2; x = 2; total = total + 20
    !$omp section
    a(3) = 3; x = 3; total = total + 300
    !$omp end sections
    !$omp master
    a(4) = 4 + omp_get_thread_num()
    !$omp end master
    !$omp masked filter(omp_get_num_threads() - 1)
    a(5) = a(5) + omp_get_num_threads() - omp_get_thread_num()
    !$omp end masked
    !$omp barrier
    call orphan(a)
    !$omp workshare
    b = a * 2
    where (b > 100) b = 100
    total = total + sum(b)
    !$omp end workshare
    !$omp end parallel
    call orphan(a)
    print '(a,2(1x,i0))', 'blocks', x, total
    call show('blocks', a)
    call omp_set_max_active_levels(2)
    !$omp parallel num_threads(2) proc_bind(spread)
    !$omp parallel num_threads(3) if(x == 3)
    !$omp atomic
    team(1) = team(1) + omp_get_level()
    !$omp end parallel
    !$omp parallel num_threads(4) if(x /= 3)
    !$omp atomic
    team(2) = team(2) + omp_get_num_threads()
    !$omp end parallel
    !$omp end parallel
    !$omp parallel
    !$omp master
    team(3) = omp_get_num_threads() - omp_get_max_threads()
    !$omp end master
    !$omp end parallel
    print '(a,4(1x,i0))', 'nested', team
  end

  subroutine exclusion()
    integer :: i, count, other, ticket, tickets(n), most, bits, seen
    integer(omp_lock_kind) :: lock
    real(8) :: total
    real :: product
    complex :: z
    complex(8) :: w, w2
    logical :: flag
    count = 0; other = 0; ticket = 0; most = 0; bits = 0; total = 0; product = 1; z = 0; w = 0; flag = .true.
    call omp_init_lock(lock)
    !$omp parallel do private(seen, w2)
    do i = 1, n
      !$omp critical
      count = count + i
      !$omp end critical
      !$omp critical (named) hint(omp_sync_hint_contended)
      other = other + 1
      !$omp end critical (named)
      !$omp atomic capture
      ticket = ticket + 1
      tickets(i) = ticket
      !$omp end atomic
      !$omp atomic update seq_cst
      most = max(most, mod(i * 37, 101))
      !$omp atomic
      bits = ieor(bits, i * i)
      !$omp atomic
      total = total - i * 0.5d0
      !$omp atomic
      product = product * merge(2, 1, i < 9)
      !$omp atomic
      z = z + cmplx(i, 1)
      !$omp atomic
      w = w + cmplx(1, i, 8)
      !$omp atomic read
      w2 = w
      !$omp atomic
      flag = flag .neqv. (i > 50)
      !$omp atomic read acquire
      seen = ticket
      !$omp flush
      call omp_set_lock(lock)
      call omp_unset_lock(lock)
    end do
    print '(a,5(1x,i0),4(1x,f0.1),1x,l1)', 'exclusion', count, other, sum(tickets), most, bits, total, product, z, flag
    if (w /= cmplx(n, n * (n + 1) / 2, 8)) write (0, *) 'wrong complex sum', w
    !$omp atomic write release
    total = 2.5d0
    !$omp atomic capture
    seen = count
    count = 7
    !$omp end atomic
    !$omp atomic capture
    other = most
    most = 1000 - most
    !$omp end atomic
    print '(a,1x,f0.1,4(1x,i0))', 'exchange', total, seen, count, other, most
  end

  subroutine leagues()
    integer :: a(n), i, total, x
    a = 0; total = 0; x = 4
    !$omp teams distribute num_teams(2)
    do i = 1, n; a(i) = a(i) + i; end do
    !$omp teams distribute parallel do num_teams(2) thread_limit(2) reduction(+:total)
    do i = 1, n; total = total + a(i); end do
    !$omp teams distribute dist_schedule(static, 7) num_teams(3) firstprivate(x)
    do i = 1, n; a(i) = a(i) + x; end do
    !$omp teams distribute parallel do simd num_teams(2)
    do i = 1, n; a(i) = a(i) * 2; end do
    !$omp target data map(tofrom: a)
    !$omp target teams distribute parallel do map(tofrom: a) num_teams(2)
    do i = 1, n; a(i) = a(i) + x; end do
    !$omp target update from(a)
    !$omp end target data
    !$omp target map(tofrom: total)
    x = x + 1
    total = total + x
    !$omp end target
    print '(a,2(1x,i0))', 'teams', total, x
    call show('teams', a)
  end

  subroutine cancellation()
    integer :: i, found, after
    found = 0; after = 0
    !$omp parallel
    !$omp do
    do i = 1, n
      if (i == 40) found = i
      !$omp cancel do if(i == 40)
      !$omp cancellation point do
      if (i == 40) after = after + 1
    end do
    !$omp sections
    !$omp cancel sections
    after = after + 10
    !$omp end sections
    !$omp master
    found = found + 1
    !$omp end master
    !$omp barrier
    if (omp_get_thread_num() == 0) then
      !$omp cancel parallel
    end if
    !$omp barrier
    !$omp atomic write
    after = 100
    !$omp end parallel
    print '(a,1x,l1,2(1x,i0))', 'cancellation', omp_get_cancellation(), found, after
  end
end

use loops
call schedules(3)
call bounds
call in_order
call vectors
call blocks
call exclusion
call leagues
call cancellation
end
