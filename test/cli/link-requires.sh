# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/link.sh
. "$INPUTS/link.sh"

# Objects that disagree on `requires` are refused, where libomptarget would abort at start.
need flang
part main -DSHARES_MEMORY
part scale -DSHARES_MEMORY
part offset
offkit link main.o scale.o offset.o -o device.o

cat >other.f90 <<'END'
subroutine other(x)
  !$omp requires reverse_offload
  !$omp target map(tofrom:x)
  x = 1
  !$omp end target
end subroutine
END
flang "${FOR_CPU[@]}" -c other.f90
refuses 'other.o has .requires reverse_offload., but main.o does not' \
    offkit link main.o scale.o offset.o other.o -o none.o
