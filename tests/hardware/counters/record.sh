#!/bin/bash
# record.sh FOLDER: writes instructions.csv and accesses.csv there, from Nsight Compute on a real GPU.
set -euo pipefail
here=$(dirname "$0") folder=$1 scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

mix=(smsp__{inst_executed,thread_inst_executed,thread_inst_executed_pred_on}.sum
    sm__inst_executed_pipe_{alu,fma,fp64,xu,tensor,lsu,tex,adu,cbu,uniform}.sum
    smsp__sass_thread_inst_executed_op_{f,d}{add,mul,fma}_pred_on.sum)
traffic=(l1tex__t_sectors_pipe_lsu_mem_{global,local}_op_{ld,st}{,_lookup_hit}.sum
    l1tex__t_requests_pipe_lsu_mem_global_op_{ld,st,atom,red}.sum l1tex__t_sectors{,_lookup_hit,_pipe_tex}.sum
    l1tex__data_{pipe_lsu_wavefronts,bank_conflicts_pipe_lsu}_mem_shared.sum
    memory_l2_theoretical_sectors_global{,_ideal} lts__t_sectors_srcunit_tex_op_{read,write}.sum
    launch__occupancy_limit_{blocks,warps,registers,shared_mem})

record() {
    local program=$1 IFS=,
    shift
    ncu --clock-control none --cache-control all --replay-mode application --metrics "$*" --csv --page raw \
        --print-units base --log-file "$scratch/$program.log" "$scratch/$program"
    python3 - "$scratch/$program.log" "$@" >"$folder/$program.csv" <<'END'
import csv, sys
log, *metrics = sys.argv[1:]
print("kernel", *metrics, sep=",")
for row in csv.DictReader(line for line in open(log) if line.startswith('"')):
    if row["ID"]:
        print(row["Kernel Name"].split("(")[0], *(row[name].replace(",", "") for name in metrics), sep=",")
END
}

for program in instructions accesses; do nvcc -arch=sm_90 -O2 "$here/$program.cu" -o "$scratch/$program" & done
wait
record instructions "${mix[@]}"
record accesses "${mix[@]}" "${traffic[@]}"
