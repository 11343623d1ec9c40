! A Fortran program (MAIN) and its library. It prints 1015 4006.
#ifndef MAIN
module parts
  integer :: on_device = 1
  !$omp declare target(on_device)
contains
  integer function offset(x)
    integer, value :: x
    !$omp declare target
    offset = x + 1000 * on_device
  end function
end module

integer function scaled(x)
  use parts
  integer, value :: x
  !$omp declare target
  scaled = offset(3 * x)
end function

subroutine clear_host()
  use parts
  on_device = 0
end subroutine

integer function sum_on_device(count)
  use parts
  integer :: count, total, i
  total = 0
  !$omp target teams distribute parallel do reduction(+:total) map(tofrom:total)
  do i = 0, count - 1
    total = total + offset(i)
  end do
  sum_on_device = total
end function
#else
program main
  interface
    integer function scaled(x)
      integer, value :: x
      !$omp declare target
    end function
  end interface
  integer :: x, total, sum_on_device
  x = 5
  call clear_host()
  !$omp target map(tofrom:x)
  x = scaled(x)
  !$omp end target
  total = sum_on_device(4)
  print '(i0, 1x, i0)', x, total
end program
#endif
