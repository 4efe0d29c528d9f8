#include "cli/commands.hpp"

int main(int argc, char** argv) { return keyline::cli::main(argc, argv, KEYLINE_VERSION); }
