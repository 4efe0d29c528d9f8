#include "cli/generate.hpp"

#include "cli/commands.hpp"
#include "cli/generate/project.hpp"
#include "cli/job_arguments.hpp"
#include "cli/report.hpp"

#include <keyline/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace keyline::cli {
namespace {

namespace fs = std::filesystem;

constexpr Parameter generate_parameters[] = {
    job_parameter,
    {"DIR", "", "The project's folder, which is made if need be", Parameter::required, Parameter::folders},
};

constexpr CommandExample generate_examples[] = {
    {"Write a project for a job's functions", "keyline generate functions/credits.yaml credits"},
};

LibraryPlaces library_places;

/// In a checkout's build folder, or in the installation that this program is part of. Empty if there is none.
std::string find_runner_library() {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    for (const fs::path& file :
         {fs::path(library_places.built_with), folder / "meson-uninstalled/keyline-runner-uninstalled.pc",
          folder.parent_path() / library_places.libdir / "pkgconfig/keyline-runner.pc"}) {
        if (fs::exists(file)) return file;
    }
    return {};
}

/// Empty if there is no such file.
std::string text_of_file(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

void write_project_file(const fs::path& path, const std::string& text) {
    std::ofstream file(path, std::ios::binary);
    file << text << std::flush;
    if (!file) throw Error(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

/// Leaves those that are the same untouched, so that the next build skips them.
void write_generated(const fs::path& folder, const std::map<std::string, std::string>& files) {
    for (const auto& [name, text] : files) {
        const std::string old = text_of_file(folder / name);
        if (old.empty() || old.find(project::mark) != std::string::npos) continue;
        throw Error(fmt::format("{} is in the way, and was not generated\n  help: move it, or choose another folder",
                                (folder / name).string()));
    }
    fs::create_directories(folder);
    for (const auto& [name, text] : files) {
        if (text_of_file(folder / name) != text) write_project_file(folder / name, text);
    }
}

/// Says which functions the user's code cannot have as they are now declared.
void report_missing_bodies(const fs::path& folder, const CppCode& code, const std::string& old_header) {
    std::string sources;
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
        if (file.path().extension() == ".cpp") sources += text_of_file(file);
    }
    std::ranges::replace_if(sources, [](char c) { return c == '\n' || c == ':'; }, ' ');
    const std::string bodies = folder / "functions.cpp";
    for (const CppCode::Function& function : code.functions) {
        if (sources.find(fmt::format(" {}(", function.identifier)) == std::string::npos) {
            report_warning(fmt::format(
                "the function `{}` has no body yet\n  help: add this to {}, in `namespace functions`:\n\n{}",
                function.name, bodies, project::empty_body(function)));
        } else if (!old_header.empty() &&
                   old_header.find(fmt::format("\n{};", function.declaration)) == std::string::npos) {
            report_warning(fmt::format("the function `{}` has changed\n  help: in {}, make it `{}`", function.name,
                                       bodies, function.declaration));
        }
    }
}

void write_project(const fs::path& folder, const CppCode& code) {
    const std::string library = find_runner_library();
    const std::string old_header = text_of_file(folder / "generated/functions.hpp");
    write_generated(folder / "generated", {{"functions.hpp", project::header(code)},
                                           {"main.cpp", project::runner_main(code, library)},
                                           {"meson.build", project::inner_meson_build(library)}});
    if (!fs::exists(folder / "functions.cpp")) write_project_file(folder / "functions.cpp", project::bodies(code));
    report_missing_bodies(folder, code, old_header);

    const fs::path build = folder / "meson.build";
    if (!fs::exists(build)) write_project_file(build, project::meson_build());
    if (text_of_file(build).find("runner_main") != std::string::npos) return;
    report_warning(fmt::format("{} was kept, and builds no runner\n  help: add the last two statements of this:\n\n{}",
                               build.string(), project::meson_build()));
}

ExitStatus generate(const Arguments& arguments) {
    const std::string job = arguments.text("JOB");
    const fs::path folder = arguments.text("DIR");
    if (folder.empty()) throw Error("the folder's name is empty");
    const CppCode code = cpp_code_of(job::read_document(job)->root);
    try {
        write_project(folder, code);
    } catch (const fs::filesystem_error& error) {
        throw Error(fmt::format("cannot use {}: {}", error.path1().string(), error.code().message()));
    }
    fmt::print(stderr,
               "The types are in {0}. Write the bodies in {1}, and then:\n"
               "  meson setup {2} {3}\n  meson compile -C {2}\n  {2}/runner run {4}\n",
               (folder / "generated/functions.hpp").string(), (folder / "functions.cpp").string(),
               (folder / "build").string(), folder.string(), job);
    return done;
}

}  // namespace

void set_library_places(LibraryPlaces places) { library_places = places; }

constexpr Command generate_command{
    .name = "generate",
    .summary = "Write a C++ project for a job's functions",
    .details =
        "The Meson project has a struct for each of the job's types, a declaration for each of its functions, and "
        "`functions.cpp` for their bodies. It builds `runner`, which has all of these commands and those functions "
        "inside. Generating again rewrites only the folder `generated`, and says which bodies to add or change.",
    .parameters = generate_parameters,
    .examples = generate_examples,
    .act = generate,
};

}  // namespace keyline::cli
