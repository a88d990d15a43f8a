! Rarer kinds of variable, combined constructs, and regions for a device that run on the host.
module corners
  use omp_lib
  implicit none
  type base
    integer :: k = 1
  end type
  type, extends(base) :: kid
    real :: r = 2
  end type
  type pt
    real(8) :: x, y
  end type
  real(8), save :: tp(100)
  integer, pointer :: pp => null()
  !$omp threadprivate(tp, pp)
contains
  subroutine variables(n, opt, arr, ch, as)
    integer :: n, i, j, s, as(*)
    integer, optional :: opt
    real(8) :: arr(:,:)
    character(*) :: ch
    character(:), allocatable :: dyn
    class(base), allocatable :: poly
    real(8), pointer :: p(:)
    real(8), target :: t(5)
    integer :: e1, e2(2)
    equivalence (e1, e2(2))
    integer(omp_event_handle_kind) :: ev
    integer(8) :: wide
    real(8) :: real_count
    integer, save :: sv
    !$omp threadprivate(sv)
    allocate(kid :: poly); dyn = 'abcd'; t = 1; p => t; s = 0; e1 = 4; sv = 3; wide = 0; real_count = 0
    !$omp parallel firstprivate(dyn, e1) copyin(sv) reduction(+:s) num_threads(3)
    select type (poly)
    type is (kid); s = s + int(poly%r) + len(dyn) + e1 + sv
    end select
    if (present(opt)) s = s + opt
    !$omp atomic
    wide = wide + 1_8
    !$omp atomic
    real_count = real_count + 1d0
    !$omp end parallel
    print *, s, wide, real_count
    !$omp parallel do reduction(+:p) reduction(max:arr)
    do i = 1, 10; p = p + i; arr(1,1) = max(arr(1,1), 1d0*i); end do
    print *, t, arr(1,1)
    !$omp parallel
    !$omp single
    do i = 1, 3
      !$omp task firstprivate(ch, dyn) shared(poly) depend(inout: as(1:2)) shared(s)
      s = s * 2 + len(ch) + iachar(ch(1:1)) + poly%k + len(dyn)
      !$omp end task
    end do
    !$omp taskwait
    !$omp taskloop lastprivate(j) grainsize(2)
    do i = 1, 9; j = i * 2; end do
    !$omp end single
    !$omp end parallel
    print *, s, j
    !$omp parallel num_threads(2)
    !$omp single
    !$omp task detach(ev) depend(out:s)
    s = 5
    call omp_fulfill_event(ev)
    !$omp end task
    !$omp task depend(in:s)
    s = s + 1
    !$omp end task
    !$omp end single
    !$omp end parallel
    print *, s
    !$omp parallel sections private(i) firstprivate(j) lastprivate(j)
    j = j + 1
    !$omp section
    j = 77
    !$omp end parallel sections
    !$omp parallel
    !$omp single private(i) firstprivate(j)
    i = j; s = i
    !$omp end single nowait
    !$omp end parallel
    print *, s, j
    !$omp parallel workshare
    arr = arr * 2 + transpose(arr)
    forall (i = 1:2) arr(i, i) = i
    !$omp end parallel workshare
    print *, arr
    !$omp simd collapse(2) reduction(+:s)
    do i = 1, 3
      do j = 1, 4; s = s + i * j; end do
    end do
    print *, s, i, j
    !$omp simd
    do i = 1, n; as(i) = i; end do
    print *, i
    !$omp parallel do simd lastprivate(j) schedule(dynamic, 3)
    do i = 1, n; j = as(i); end do
    print *, j
    !$omp parallel do lastprivate(j) num_threads(4)
    do i = 1, 2
      do concurrent (integer :: q = 1:3) local(s)
        s = q
      end do
      j = i
    end do
    print *, j
  end
  subroutine devices(n)
    integer :: n, i, s
    real(8), allocatable :: a(:)
    type(pt) :: c
    !$omp declare reduction(add : pt : omp_out = pt(omp_out%x + omp_in%x, omp_out%y + omp_in%y)) initializer(omp_priv = pt(0, 0))
    allocate(a(n)); a = 1; s = 0; c = pt(1, 2)
    !$omp target enter data map(to: a)
    !$omp target teams distribute parallel do reduction(+:s) map(tofrom: a, c)
    do i = 1, n; a(i) = a(i) + i + c%y; s = s + i; end do
    !$omp target exit data map(from: a)
    !$omp target parallel do private(c) nowait depend(out: a)
    do i = 1, n; c%x = i; a(i) = a(i) * c%x; end do
    !$omp taskwait
    !$omp target map(tofrom: s)
    a = 2; s = s + int(sum(a))
    !$omp end target
    !$omp target teams loop
    do i = 1, n; a(i) = a(i) + 1; end do
    print *, sum(a), s
    !$omp parallel do reduction(add:c)
    do i = 1, n; c%x = c%x + i; c%y = c%y + 1; end do
    print *, c
    !$omp parallel
    tp = omp_get_thread_num()
    allocate(pp); pp = 4
    !$omp parallel num_threads(2)
    !$omp critical
    s = s + 0
    !$omp end critical
    !$omp end parallel
    !$omp master
    print *, sum(tp), pp
    !$omp end master
    !$omp end parallel
  end
end
use corners
real(8) :: arr(2,2) = 0
integer :: as(20)
call variables(11, arr=arr, ch='hey', as=as)
call devices(10)
end
