// Counts the islands of '#' on a map, and the cells of the largest. It is written as for a contest:
// it trusts its input, never resets its globals, and may recurse a million calls deep.
#include <algorithm>
#include <iostream>
#include <string>

int rows, columns, islands, largest;
std::string sea[1000];
bool seen[1000][1000];

static int flood(int y, int x) // NOLINT(misc-no-recursion)
{
    if (y < 0 || y >= rows || x < 0 || x >= columns || sea[y][x] != '#' || seen[y][x])
        return 0;
    seen[y][x] = true;
    return 1 + flood(y, x + 1) + flood(y, x - 1) + flood(y + 1, x) + flood(y - 1, x);
}

int main()
{
    std::cin >> rows >> columns;
    for (int y = 0; y < rows; y++)
        std::cin >> sea[y];
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < columns; x++) {
            int cells = flood(y, x);
            islands += cells > 0;
            largest = std::max(largest, cells);
        }
    }
    std::cout << islands << ' ' << largest << '\n';
}
