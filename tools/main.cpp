#include <keyline/runner.hpp>

int main(int argc, char** argv) { return keyline::detail::runner_main(argc, argv, {}, ""); }
