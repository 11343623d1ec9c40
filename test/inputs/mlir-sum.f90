program sum
  integer :: x, y
  y = 1
  !$omp target map(from: x)
  x = 5 + y
  !$omp end target
  print *, x
end program
