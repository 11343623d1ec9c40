// Each kind of worksharing loop, over rows 0 to `rows` by `step` and columns `columns` down to 1.
// For each it prints: cells visited once, cells visited more, the reduction, the highest thread.
!grid = memref<32x32xi32>

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @atoi(!llvm.ptr) -> i32
llvm.func @omp_get_thread_num() -> i32
llvm.mlir.global private constant @format("%d %d %d %d\0A\00")

omp.declare_reduction @add : i32 init {
^bb0(%unused: i32):
  %zero = arith.constant 0 : i32
  omp.yield(%zero : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %sum = arith.addi %a, %b : i32
  omp.yield(%sum : i32)
}

// A cell gains 256 for each visit, and the number of the thread.
func.func @visit(%grid: !grid, %total: !llvm.ptr, %i: i32, %j: i32) {
  %row = arith.index_cast %i : i32 to index
  %column = arith.index_cast %j : i32 to index
  %visit = arith.constant 256 : i32
  %thread = llvm.call @omp_get_thread_num() : () -> i32
  %mark = arith.addi %visit, %thread : i32
  memref.atomic_rmw addi %mark, %grid[%row, %column] : (i32, !grid) -> i32
  %old = llvm.load %total : !llvm.ptr -> i32
  %new = arith.addi %old, %j : i32
  llvm.store %new, %total : i32, !llvm.ptr
  return
}

func.func @report(%grid: !grid, %total: !llvm.ptr) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %cells = arith.constant 1024 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %visit = arith.constant 256 : i32
  %r:3 = scf.for %n = %c0 to %cells step %c1 iter_args(%once = %zero, %more = %zero, %top = %zero) -> (i32, i32, i32) {
    %row = arith.divui %n, %c32 : index
    %column = arith.remui %n, %c32 : index
    %cell = memref.load %grid[%row, %column] : !grid
    memref.store %zero, %grid[%row, %column] : !grid
    %visits = arith.divui %cell, %visit : i32
    %thread = arith.remui %cell, %visit : i32
    %is_once = arith.cmpi eq, %visits, %one : i32
    %is_more = arith.cmpi ugt, %visits, %one : i32
    %a = arith.extui %is_once : i1 to i32
    %b = arith.extui %is_more : i1 to i32
    %next_once = arith.addi %once, %a : i32
    %next_more = arith.addi %more, %b : i32
    %next_top = arith.maxui %top, %thread : i32
    scf.yield %next_once, %next_more, %next_top : i32, i32, i32
  }
  %sum = llvm.load %total : !llvm.ptr -> i32
  llvm.store %zero, %total : i32, !llvm.ptr
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %r#0, %r#1, %sum, %r#2) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, i32, i32, i32) -> i32
  return
}

func.func @argument(%argv: !llvm.ptr, %n: i32) -> i32 {
  %slot = llvm.getelementptr %argv[%n] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.ptr
  %text = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  %value = llvm.call @atoi(%text) : (!llvm.ptr) -> i32
  return %value : i32
}

memref.global "private" @cells : !grid = dense<0>

func.func @main(%argc: i32, %argv: !llvm.ptr) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %down = arith.constant -1 : i32
  %rows = call @argument(%argv, %c1) : (!llvm.ptr, i32) -> i32
  %step = call @argument(%argv, %c2) : (!llvm.ptr, i32) -> i32
  %columns = call @argument(%argv, %c3) : (!llvm.ptr, i32) -> i32
  %threads = call @argument(%argv, %c4) : (!llvm.ptr, i32) -> i32
  %grid = memref.get_global @cells : !grid
  %total = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr
  %width = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr
  llvm.store %c0, %total : i32, !llvm.ptr
  llvm.store %columns, %width : i32, !llvm.ptr
  %map_grid = omp.map.info var_ptr(%grid : !grid, i32) map_clauses(tofrom) capture(ByRef) -> !grid
  %map_total = omp.map.info var_ptr(%total : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  %map_width = omp.map.info var_ptr(%width : !llvm.ptr, i32) map_clauses(implicit) capture(ByCopy) -> !llvm.ptr

  // teams distribute parallel do, with everything evaluated on the host.
  omp.target host_eval(%c0 -> %zero, %rows -> %n, %step -> %by, %columns -> %m, %down -> %back, %threads -> %t, %c2 -> %teams : i32, i32, i32, i32, i32, i32, i32)
      map_entries(%map_grid -> %g, %map_total -> %sum : !grid, !llvm.ptr) {
    omp.teams num_teams(to %teams : i32) reduction(@add %sum -> %team_sum : !llvm.ptr) {
      omp.parallel num_threads(%t : i32) {
        omp.distribute {
          omp.wsloop reduction(@add %team_sum -> %own : !llvm.ptr) {
            omp.loop_nest (%i, %j) : i32 = (%zero, %m) to (%n, %zero) step (%by, %back) collapse(2) {
              func.call @visit(%g, %own, %i, %j) : (!grid, !llvm.ptr, i32, i32) -> ()
              omp.yield
            }
          } {omp.composite}
        } {omp.composite}
        omp.terminator
      } {omp.composite}
      omp.terminator
    }
    omp.terminator
  }
  call @report(%grid, %total) : (!grid, !llvm.ptr) -> ()

  // The same, with some bounds that only the region knows, and a limit in place of a number.
  omp.target host_eval(%rows -> %n, %step -> %by, %threads -> %t : i32, i32, i32)
      map_entries(%map_grid -> %g, %map_total -> %sum, %map_width -> %w : !grid, !llvm.ptr, !llvm.ptr) {
    %zero = arith.constant 0 : i32
    %back = arith.constant -1 : i32
    %many = arith.constant 9 : i32
    %m = llvm.load %w : !llvm.ptr -> i32
    omp.teams thread_limit(%t : i32) reduction(@add %sum -> %team_sum : !llvm.ptr) {
      omp.parallel num_threads(%many : i32) {
        omp.distribute {
          omp.wsloop reduction(@add %team_sum -> %own : !llvm.ptr) {
            omp.loop_nest (%i, %j) : i32 = (%zero, %m) to (%n, %zero) step (%by, %back) collapse(2) {
              func.call @visit(%g, %own, %i, %j) : (!grid, !llvm.ptr, i32, i32) -> ()
              omp.yield
            }
          } {omp.composite}
        } {omp.composite}
        omp.terminator
      } {omp.composite}
      omp.terminator
    }
    omp.terminator
  }
  call @report(%grid, %total) : (!grid, !llvm.ptr) -> ()

  // distribute over the rows, and an inclusive parallel do over each row's columns.
  omp.target nowait host_eval(%c0 -> %zero, %rows -> %n, %step -> %by, %threads -> %t : i32, i32, i32, i32)
      map_entries(%map_grid -> %g, %map_total -> %sum, %map_width -> %w : !grid, !llvm.ptr, !llvm.ptr) {
    omp.teams thread_limit(%t : i32) reduction(@add %sum -> %team_sum : !llvm.ptr) {
      omp.distribute {
        omp.loop_nest (%i) : i32 = (%zero) to (%n) step (%by) {
          %one = arith.constant 1 : i32
          %many = arith.constant 9 : i32
          %m = llvm.load %w : !llvm.ptr -> i32
          omp.parallel num_threads(%many : i32) {
            omp.wsloop reduction(@add %team_sum -> %own : !llvm.ptr) {
              omp.loop_nest (%j) : i32 = (%one) to (%m) inclusive step (%one) {
                func.call @visit(%g, %own, %i, %j) : (!grid, !llvm.ptr, i32, i32) -> ()
                omp.yield
              }
            }
            omp.terminator
          }
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  omp.taskwait
  call @report(%grid, %total) : (!grid, !llvm.ptr) -> ()
  return
}
