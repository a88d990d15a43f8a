! The data-sharing clauses and tasks. What it prints does not depend on the number of threads.
module sharing
  use omp_lib
  implicit none
  integer, parameter :: n = 40
  type point
    integer :: x = 3, y = 4
  end type
  type bag
    integer, allocatable :: items(:)
  end type
  integer :: own = 7, table(3) = [1, 2, 3]
  real(8), allocatable :: scratch(:)
  !$omp threadprivate(own, table, scratch)
contains
  subroutine privates(m, assumed, text)
    integer :: m, assumed(:), i, scalar, fixed(4), automatic(m), results(n)
    character(*) :: text
    character(5) :: word
    integer, allocatable :: heap(:), never(:)
    integer, pointer :: link
    integer, target :: aim
    type(point) :: p
    type(bag) :: b
    scalar = 1; fixed = 2; automatic = 3; heap = [4, 5, 6]; p = point(7, 8); b%items = [9, 10]; aim = 11; link => aim
    word = 'hello'
    !$omp parallel do private(scalar, fixed, automatic, assumed, heap, never, p, b, word, text, link)
    do i = 1, n
      scalar = i; fixed = i; automatic = i; assumed = i; heap(:) = i; p%x = i; b%items = [i, i, i]
      word = achar(64 + i); text = word; link => aim
      results(i) = scalar + sum(fixed) + sum(automatic) + sum(assumed) + sum(heap) + p%x + p%y + sum(b%items) &
        + iachar(text(1:1)) + merge(1000, 0, allocated(never))
    end do
    print '(a,5(1x,i0),1x,a)', 'private', sum(results), scalar, sum(heap), p%x, sum(b%items), word
    !$omp parallel do firstprivate(scalar, fixed, automatic, assumed, heap, p, b, word, text, link) default(none) shared(results)
    do i = 1, n
      results(i) = i * (scalar + sum(fixed) + sum(automatic) + sum(assumed) + sum(heap) + p%x + sum(b%items) + link) &
        + iachar(word(2:2)) + iachar(text(2:2))
    end do
    print '(a,1x,i0)', 'firstprivate', sum(results)
    !$omp parallel
    !$omp do firstprivate(scalar, fixed) lastprivate(scalar, fixed, automatic, heap, p, word, i) schedule(dynamic)
    do i = 1, n
      scalar = i; fixed(2) = i; automatic = -i; heap = [i, 1, 2]; p = point(i, 0); word = achar(64 + i)
    end do
    !$omp end parallel
    print '(a,6(1x,i0),1x,a)', 'lastprivate', scalar, sum(fixed), sum(automatic), sum(heap), p%x, i, trim(word)
    !$omp parallel do
    do i = 1, n
      block
        integer :: local(m), j
        do j = 1, m; local(j) = i + j; end do
        results(i) = sum(local) + twice(i + 1) + sum(assumed(1:2) * i)
      end block
    end do
    print '(a,1x,i0)', 'temporaries', sum(results)
  end

  integer function twice(k)
    integer :: k
    twice = 2 * k
  end

  subroutine per_thread()
    integer :: wrong, x, list(3), first, second
    common /pair/ first, second
    !$omp threadprivate(/pair/)
    wrong = 0; own = 9; table(2) = 20; first = 5; second = 6
    !$omp parallel copyin(own, table, /pair/) reduction(+:wrong)
    if (own /= 9 .or. sum(table) /= 24 .or. first + second /= 11) wrong = wrong + 1
    own = omp_get_thread_num(); second = own
    allocate(scratch(own + 1))
    !$omp end parallel
    !$omp parallel reduction(+:wrong) private(x, list)
    if (own /= omp_get_thread_num() .or. size(scratch) /= own + 1 .or. second /= own) wrong = wrong + 10
    !$omp single
    x = 42; list = [1, 2, 3]; own = 77
    !$omp end single copyprivate(x, list, own)
    if (x + sum(list) + own /= 125) wrong = wrong + 100
    !$omp end parallel
    print '(a,2(1x,i0))', 'threadprivate', wrong, own
  end

  subroutine reductions(assumed)
    integer :: assumed(:), i, s, d, hi, lo, ands, ors, xors, histogram(0:4), grid(2, 2), mine
    integer(8) :: p
    real(8) :: r, top
    real(8), allocatable :: heap(:)
    complex(8) :: z
    logical :: every, some, parity
    !$omp declare reduction(digits : integer : omp_out = mod(omp_out + omp_in, 1000)) initializer(omp_priv = 0)
    s = 5; d = 0; hi = 0; lo = 99; ands = -1; ors = 0; xors = 0; histogram = 1; grid = 0; p = 1; r = 0; top = -1; z = 0
    every = .true.; some = .false.; parity = .false.; heap = [1d0, 2d0, 3d0]; mine = 1
    !$omp parallel do reduction(+:s, r, z, histogram, heap, assumed) reduction(*:p) reduction(max:hi, top, grid) &
    !$omp reduction(min:lo) reduction(iand:ands) reduction(ior:ors) reduction(ieor:xors) reduction(.and.:every) &
    !$omp reduction(.or.:some) reduction(.neqv.:parity) reduction(digits:mine)
    do i = 1, n
      s = s + i; r = r + i * 0.25d0; z = z + cmplx(i, -1, 8); p = p * (1 + mod(i, 2))
      hi = max(hi, mod(i * 7, 31)); lo = min(lo, i + 3); top = max(top, i / 2d0)
      ands = iand(ands, not(i)); ors = ior(ors, i); xors = ieor(xors, i)
      every = every .and. i < n; some = some .or. i == 17; parity = parity .neqv. i > 3
      histogram(mod(i * i, 5)) = histogram(mod(i * i, 5)) + 1
      grid(1 + mod(i, 2), 2) = max(grid(1 + mod(i, 2), 2), i)
      heap = heap + i; assumed(1) = assumed(1) + 1; mine = mod(mine + i * i, 1000)
    end do
    print '(a,8(1x,i0),4(1x,f0.2),3(1x,l1))', 'scalars', s, p, hi, lo, ands, ors, xors, mine, r, top, z, every, some, parity
    print '(a,11(1x,i0),1x,f0.1)', 'arrays', histogram, grid, assumed(:2), sum(heap)
    s = 0; histogram = 0
    !$omp parallel private(d)
    do d = 1, 50
      !$omp do reduction(+:s, histogram)
      do i = 1, n
        s = s + 1; histogram(mod(i, 5)) = histogram(mod(i, 5)) + d
      end do
      !$omp end do nowait
    end do
    !$omp end parallel
    print '(a,2(1x,i0))', 'repeated', s, sum(histogram)
  end

  recursive integer function fibonacci(k) result(f)
    integer :: k, x, y
    if (k < 2) then
      f = k
      return
    end if
    !$omp task shared(x) final(k < 8) mergeable
    x = fibonacci(k - 1)
    !$omp end task
    !$omp task shared(y) if(k > 4) priority(1) untied
    y = fibonacci(k - 2)
    !$omp end task
    !$omp taskwait
    f = x + y
  end

  subroutine spawn(results, m, assumed)
    integer :: results(n), m, assumed(:), i, fixed(3), automatic(m)
    integer, allocatable :: heap(:)
    type(point) :: p
    character(3) :: word
    do i = 1, n
      fixed = i; automatic = i; heap = [i, 2 * i]; p%x = i; word = achar(64 + i)
      !$omp task firstprivate(i, fixed, automatic, heap, p, word) shared(results, assumed)
      results(i) = sum(fixed) + sum(automatic) + sum(heap) + p%x + iachar(word(1:1)) + assumed(2)
      !$omp taskyield
      !$omp end task
    end do
    !$omp taskwait
  end

  subroutine tasks()
    integer :: f, results(n), i, j, chain, left, right, last, skipped
    results = 0; chain = 1; skipped = 0
    !$omp parallel
    !$omp single
    f = fibonacci(18)
    call spawn(results, 5, [1, 2])
    print '(a,2(1x,i0))', 'tasks', f, sum(results)
    do i = 1, 10
      !$omp task depend(inout: chain) firstprivate(i)
      chain = mod(chain * 3 + i, 1009)
      !$omp end task
    end do
    !$omp task depend(in: chain) depend(out: left)
    left = chain + 1
    !$omp end task
    !$omp task depend(in: chain) depend(out: results(2))
    results(2) = chain + 2
    !$omp end task
    !$omp task depend(in: left, results(2)) if(.false.)
    right = left * results(2)
    !$omp end task
    print '(a,1x,i0)', 'dependences', right
    !$omp taskgroup
    !$omp task
    !$omp task
    left = -1
    !$omp end task
    !$omp end task
    !$omp end taskgroup
    j = 3
    !$omp taskloop grainsize(3) firstprivate(j)
    do i = 1, n; results(i) = i * j; end do
    !$omp taskloop num_tasks(4) nogroup
    do i = 1, n, 3; results(i) = results(i) + 1; end do
    !$omp taskwait
    !$omp taskloop
    do i = 2, n; results(i) = results(i) * 2; end do
    print '(a,2(1x,i0))', 'taskloop', left, sum(results)
    !$omp taskgroup
    !$omp task
    !$omp cancel taskgroup
    skipped = 1
    !$omp end task
    !$omp end taskgroup
    print '(a,1x,i0)', 'cancelled', skipped
    !$omp end single
    !$omp end parallel
  end
end

use sharing
integer :: numbers(6) = [1, 2, 3, 4, 5, 6]
character(4) :: text = 'text'
call privates(6, numbers(::2), text)
call per_thread
call reductions(numbers(2::2))
call tasks
end
