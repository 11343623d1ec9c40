subroutine fill(n, m, a)
  integer :: n, m, a(n, m), i, j
  !$omp target teams distribute parallel do collapse(2) map(tofrom: a)
  do j = 1, m
    do i = 1, n
      a(i, j) = a(i, j) + i * j
    end do
  end do
end subroutine

program collapse
  integer, allocatable :: a(:, :)
  n = 30 + command_argument_count()
  allocate(a(n, 7), source = 0)
  call fill(n, 7, a)
  print *, sum(a)
end program
