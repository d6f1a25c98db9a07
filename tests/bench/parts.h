/* The parts of the benchmark. Each prints its rows of the table; bench_idle prints a sentence. */
#pragma once

void bench_throughput(void);
void bench_batches(void);
void bench_python(void);
void bench_latency(void);
void bench_solvers(void);
void bench_minimum(void);
void bench_proofs(void);
void bench_scaling(void);
void bench_program(void);
void bench_race(void);
void bench_store(void);
void bench_store_limits(void);
void bench_idle(void);
