use shapes
real(wp) :: a(2, 2) = reshape([1, 2, 3, 4], [2, 2])
if (wp /= 8 .or. trace(matmul(a, a)) /= 29 .or. next(triple(5)) /= 16) error stop 'wrong'
print '(a)', 'the project works'
end
