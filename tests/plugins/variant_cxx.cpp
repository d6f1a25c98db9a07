/* A plugin in C++11, with a global object, a thread and an exception. It sorts numbers. */
#include <puzzled/plugin.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

namespace
{

const std::string separator = " ";

std::vector<long> read_numbers(const puzzled_job *job)
{
    std::istringstream text(std::string(job->puzzle, job->puzzle_size));
    std::vector<long> numbers;
    for (std::string word; text >> word;)
        numbers.push_back(std::stol(word));
    return numbers;
}

puzzled_outcome solve(const puzzled_job *job)
try {
    std::vector<long> numbers = read_numbers(job);
    std::thread([&numbers] { std::sort(numbers.begin(), numbers.end()); }).join();
    for (const long number : numbers)
        job->host->print(job, "%ld%s", number, separator.c_str());
    return PUZZLED_OK;
} catch (const std::logic_error &) {
    return job->host->fail(job, PUZZLED_INVALID_INPUT, "expected numbers");
}

} // namespace

const puzzled_plugin *puzzled_plugin_entry()
{
    static puzzled_plugin plugin = {};
    plugin.abi = PUZZLED_ABI;
    plugin.name = "cxx";
    plugin.version = "1";
    plugin.solve = solve;
    return &plugin;
}
