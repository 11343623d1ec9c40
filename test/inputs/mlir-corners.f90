! What MLIR alone gets wrong. It prints 65 42 33124.
program corners
  real(10) :: padded(10)
  real :: total
  integer :: i, j, own, seen, n = 182

  padded = 1
  !$omp target teams distribute parallel do map(tofrom: padded)
  do i = 1, 10
    padded(i) = padded(i) + i
  end do

  !$omp target parallel num_threads(3) private(own) map(from: seen)
  !$omp single
  own = 42
  !$omp end single copyprivate(own)
  !$omp atomic write
  seen = own
  !$omp end target parallel

  total = 0
  !$omp target parallel do reduction(+: total)
  do i = 1, n
    !$omp simd reduction(+: total)
    do j = 1, n
      total = total + 1
    end do
  end do
  print *, int(sum(padded)), seen, int(total)
end program
