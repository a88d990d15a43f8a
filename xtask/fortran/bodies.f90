! Gravity among many bodies: loops over the allocatable components of a polymorphic object.
module gravity
  implicit none
  type :: system
    integer :: n = 0
    real(8) :: softening = 1d-2
    real(8), allocatable :: x(:), y(:), z(:), mass(:), pull(:, :), speed(:, :)
  contains
    procedure :: attract, move
  end type
contains
  subroutine attract(self)
    class(system), intent(inout) :: self
    real(8) :: dx, dy, dz, weight
    integer :: i, j
    self%pull = 0
    do j = 1, self%n
      do i = 1, self%n
        dx = self%x(j) - self%x(i)
        dy = self%y(j) - self%y(i)
        dz = self%z(j) - self%z(i)
        weight = dx*dx + dy*dy + dz*dz + self%softening
        weight = self%mass(j)/(weight*sqrt(weight))
        self%pull(i, 1) = self%pull(i, 1) + weight*dx
        self%pull(i, 2) = self%pull(i, 2) + weight*dy
        self%pull(i, 3) = self%pull(i, 3) + weight*dz
      end do
    end do
  end subroutine

  subroutine move(self, time)
    class(system), intent(inout) :: self
    real(8), intent(in) :: time
    integer :: i
    self%speed = self%speed + time*self%pull
    do concurrent(i=1:self%n)
      self%x(i) = self%x(i) + time*self%speed(i, 1)
      self%y(i) = self%y(i) + time*self%speed(i, 2)
      self%z(i) = self%z(i) + time*self%speed(i, 3)
    end do
  end subroutine
end module

program bodies
  use gravity
  implicit none
  integer, parameter :: n = 600
  class(system), allocatable :: stars
  integer :: i
  allocate (stars)
  stars%n = n
  stars%x = [(sin(1d0*i), i=1, n)]
  stars%y = [(cos(3d0*i), i=1, n)]
  stars%z = [(sin(7d0*i), i=1, n)]
  stars%mass = [(1d0/n, i=1, n)]
  allocate (stars%pull(n, 3), stars%speed(n, 3), source=0d0)
  do i = 1, 400
    call stars%attract()
    call stars%move(1d-3)
  end do
  print '(es14.6)', sum(stars%speed**2)
end program
