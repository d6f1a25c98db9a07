// A plugin in Go. The puzzle is a number N. The answer gives each row's queen its column, from 1.
package main

/*
#cgo pkg-config: puzzled
#include <puzzled/plugin.h>

// Go cannot call through a C function pointer, so each host call needs a line like these.
static bool should_stop(puzzled_job *job) { return job->host->should_stop(job); }
static void put(puzzled_job *job, _GoString_ text) {
	job->host->write(job, _GoStringPtr(text), _GoStringLen(text));
}
*/
import "C"

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// place fills the remaining rows. The masks tell which columns of the next row are attacked.
func place(ctx context.Context, size int, queens []int, down, left, right uint64) []int {
	if len(queens) == size {
		return queens
	}
	for column := 0; column < size && ctx.Err() == nil; column++ {
		bit := uint64(1) << column
		if (down|left|right)&bit != 0 {
			continue
		}
		all := place(ctx, size, append(queens, column+1), down|bit, (left|bit)<<1, (right|bit)>>1)
		if all != nil {
			return all
		}
	}
	return nil
}

//export solve
func solve(job *C.puzzled_job) C.puzzled_outcome {
	puzzle := C.GoBytes(unsafe.Pointer(job.puzzle), C.int(job.puzzle_size))
	size, err := strconv.Atoi(strings.TrimSpace(string(puzzle)))
	if err != nil || size < 1 {
		return C.PUZZLED_INVALID_INPUT
	}
	if size > 24 {
		return C.PUZZLED_TOO_LARGE
	}

	// Any goroutine may search, but only this one may write the answer.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	found := make(chan []int, 1)
	go func() { found <- place(ctx, size, nil, 0, 0, 0) }()
	for !C.should_stop(job) {
		select {
		case queens := <-found:
			if queens == nil {
				return C.PUZZLED_UNSOLVABLE
			}
			C.put(job, strings.Trim(fmt.Sprint(queens), "[]")+"\n")
			return C.PUZZLED_OK
		case <-time.After(10 * time.Millisecond):
		}
	}
	return C.PUZZLED_STOPPED
}

func main() {}
