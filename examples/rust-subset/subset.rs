//! A plugin in Rust. The puzzle is a target and then some numbers. The answer is those of the
//! numbers that add up to the target.

use std::mem::size_of;
use std::os::raw::c_char;
use std::ptr::null;

// The parts of <puzzled/plugin.h> that this plugin uses. bindgen can write them all.

const OK: i32 = 0;
const UNSOLVABLE: i32 = 1;
const INVALID_INPUT: i32 = 3;
const TOO_LARGE: i32 = 5;
const STOPPED: i32 = 7;

#[repr(C)]
struct Host {
    struct_size: usize,
    abi: [u32; 2],
    option: usize,
    write: extern "C" fn(&Job, *const u8, usize),
    print_to_fail_at: [usize; 10],
    should_stop: extern "C" fn(&Job) -> bool,
}

#[repr(C)]
struct Job {
    struct_size: usize,
    host: &'static Host,
    puzzle: *const u8,
    puzzle_size: usize,
}

#[repr(C)]
pub struct Plugin {
    abi: [u32; 5],
    name: *const c_char,
    version: *const c_char,
    summary: *const c_char,
    formats_and_options: [usize; 2],
    example: *const c_char,
    example_size: usize,
    example_format: *const c_char,
    schema: *const c_char,
    solve: extern "C" fn(&Job) -> i32,
    check_to_fini: [usize; 4],
}

fn choose(puzzle: &[u8], should_stop: impl Fn() -> bool) -> Result<Vec<usize>, i32> {
    let text = std::str::from_utf8(puzzle).or(Err(INVALID_INPUT))?;
    let words: Result<Vec<usize>, _> = text.split_whitespace().map(str::parse).collect();
    let words = words.or(Err(INVALID_INPUT))?;
    let (&target, numbers) = words.split_first().ok_or(INVALID_INPUT)?;
    if target > 10_000_000 {
        return Err(TOO_LARGE);
    }

    // For each sum, the number with which it was first reached, or 0.
    let mut last = vec![0; target + 1];
    for &number in numbers.iter().filter(|&&number| number > 0) {
        if should_stop() {
            return Err(STOPPED);
        }
        for sum in (number..=target).rev() {
            if last[sum] == 0 && (sum == number || last[sum - number] != 0) {
                last[sum] = number;
            }
        }
    }
    let (mut chosen, mut rest) = (Vec::new(), target);
    while rest > 0 {
        if last[rest] == 0 {
            return Err(UNSOLVABLE);
        }
        chosen.push(last[rest]);
        rest -= last[rest];
    }
    Ok(chosen)
}

extern "C" fn solve(job: &Job) -> i32 {
    let puzzle = unsafe { std::slice::from_raw_parts(job.puzzle, job.puzzle_size) };
    match choose(puzzle, || (job.host.should_stop)(job)) {
        Ok(chosen) => {
            let words: Vec<String> = chosen.iter().map(usize::to_string).collect();
            let answer = words.join(" ") + "\n";
            (job.host.write)(job, answer.as_ptr(), answer.len());
            OK
        }
        Err(outcome) => outcome,
    }
}

#[no_mangle]
pub extern "C" fn puzzled_plugin_entry() -> &'static Plugin {
    let list_entry_size = 3 * size_of::<usize>() as u32; // of a format, and of an option
    let plugin_size = size_of::<Plugin>() as u32;
    Box::leak(Box::new(Plugin {
        abi: [1, 0, plugin_size, list_entry_size, list_entry_size],
        name: "subset\0".as_ptr().cast(),
        version: "1.0\0".as_ptr().cast(),
        summary: "Picks numbers that add up to a target\0".as_ptr().cast(),
        formats_and_options: [0; 2],
        example: "20 3 9 8 4 5 7\n\0".as_ptr().cast(),
        example_size: 0,
        example_format: null(),
        schema: null(),
        solve,
        check_to_fini: [0; 4],
    }))
}
