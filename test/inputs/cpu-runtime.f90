! Each check stops with its own number, so that a failure can be found.
module checks
  use omp_lib
  implicit none
contains
  subroutine expect(number, holds)
    integer, intent(in) :: number
    logical, intent(in) :: holds
    if (.not. holds) error stop number
  end subroutine

  subroutine serial()
    integer :: x, y
    logical :: on_host
    y = 1
    !$omp target map(from: x, on_host)
    x = 5 + y
    on_host = omp_is_initial_device()
    !$omp end target
    call expect(1, x == 6 .and. .not. on_host)
  end subroutine

  subroutine team_sizes(no)
    logical :: no
    integer :: sizes(5), before
    before = omp_get_max_threads()
    sizes = 0
    !$omp target map(sizes)
    call omp_set_num_threads(5)
    !$omp parallel num_threads(3)
    !$omp atomic
    sizes(1) = sizes(1) + 1
    !$omp end parallel
    !$omp parallel num_threads(3) if(no)
    !$omp atomic
    sizes(2) = sizes(2) + 1
    !$omp end parallel
    !$omp parallel
    !$omp atomic
    sizes(3) = sizes(3) + 1
    !$omp end parallel
    call omp_set_max_active_levels(2)
    !$omp parallel num_threads(2)
    !$omp parallel num_threads(3)
    !$omp atomic
    sizes(4) = sizes(4) + 1
    !$omp end parallel
    !$omp end parallel
    !$omp end target
    !$omp target teams thread_limit(2) map(sizes)
    !$omp parallel num_threads(7)
    !$omp atomic
    sizes(5) = sizes(5) + 1
    !$omp end parallel
    !$omp end target teams
    call expect(2, all(sizes == [3, 1, 5, 6, 2]))
    call expect(3, omp_get_max_threads() == before)
  end subroutine

  subroutine loops(n, m, step)
    integer :: n, m, step, i, j, hits(40, 40), wanted(40, 40), owners(40, 40), total
    integer(8) :: k
    hits = 0
    wanted = 0
    owners = 0
    total = 0
    wanted(1:n:step, 1:m) = 4
    !$omp target teams distribute parallel do collapse(2) num_threads(4) reduction(+: total) &
    !$omp map(hits, owners)
    do j = m, 1, -1
      do i = 1, n, step
        hits(i, j) = hits(i, j) + 1
        owners(i, j) = omp_get_thread_num()
        total = total + 4
      end do
    end do
    !$omp target parallel do collapse(2) schedule(dynamic, 3) map(hits)
    do j = 1, m
      do i = 1, n, step
        hits(i, j) = hits(i, j) + 1
      end do
    end do
    !$omp target teams distribute dist_schedule(static, 2) map(hits)
    do j = 1, m
      !$omp parallel do
      do k = 1, n, step
        hits(k, j) = hits(k, j) + 1
      end do
    end do
    !$omp target teams distribute collapse(2) reduction(+: total) map(hits)
    do j = 1, m
      do i = 1, n, step
        hits(i, j) = hits(i, j) + 1
        total = total + 4
      end do
    end do
    call expect(4, all(hits == wanted))
    call expect(5, total == 2 * sum(wanted))
    call expect(6, count(wanted > 0) < 16 .or. maxval(owners) == 3)
  end subroutine

  ! The first thread is slow, so the others would overtake it if nothing held them back.
  subroutine dawdle(i)
    !$omp declare target
    integer :: i
    real(8) :: start
    start = omp_get_wtime()
    do while (i == 1 .and. omp_get_wtime() < start + 0.02)
    end do
  end subroutine

  subroutine ordering()
    integer :: a(16), b(16), order(16), n, i, last
    a = 0
    n = 0
    !$omp target parallel num_threads(4) map(a, b, order, n, last)
    !$omp do
    do i = 1, 16
      call dawdle(i)
      a(i) = i
    end do
    !$omp do lastprivate(last)
    do i = 1, 16
      b(i) = a(17 - i)
      last = i
    end do
    !$omp do ordered
    do i = 1, 16
      call dawdle(i)
      !$omp ordered
      n = n + 1
      order(n) = i
      !$omp end ordered
    end do
    !$omp end target parallel
    call expect(7, all(b == [(17 - i, i = 1, 16)]) .and. last == 16)
    call expect(8, all(order == [(i, i = 1, 16)]))
  end subroutine

  subroutine tasks()
    integer :: done(8), i, total
    done = 0
    total = 0
    !$omp target parallel num_threads(3) map(done)
    !$omp single
    do i = 1, 8
      !$omp task firstprivate(i) shared(done)
      done(i) = i
      !$omp end task
    end do
    !$omp end single
    !$omp end target parallel
    !$omp target teams distribute parallel do reduction(+: total) map(total) nowait
    do i = 1, 100
      total = total + i
    end do
    !$omp taskwait
    call expect(9, sum(done) == 36 .and. total == 5050)
  end subroutine
end module

program main
  use checks
  call serial()
  call team_sizes(.false.)
  call loops(40, 40, 1)
  call loops(37, 11, 3)
  call loops(1, 2, 5)
  call loops(0, 7, 1)
  call ordering()
  call tasks()
  ! Only one thread of the host's team launches, so a region that bound to that team would hang.
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) call loops(37, 11, 3)
  !$omp end parallel
  print '(a)', 'right'
end program
