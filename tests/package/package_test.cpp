// The ways in which a user's CMake project gets slotwise.
#include <slotwise/local/server.hpp>

#include "support/test_engine.hpp"

namespace slotwise::test {
namespace {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

/// Makes CMake act as on a machine with no library but Asio and OpenSSL.
words with_nothing_optional(words settings) {
  for (const std::string package :
       {"CLI11", "CURL", "GTest", "fmt", "nlohmann_json", "prometheus-cpp", "spdlog"}) {
    settings.push_back("-DCMAKE_DISABLE_FIND_PACKAGE_" + package + "=ON");
  }
  settings.emplace_back("-DPKG_CONFIG_EXECUTABLE=/nonexistent");  // Which finds hiredis.
  return settings;
}

/// What the program printed. Throws that, and its errors, if it fails.
std::string output_of(words command) {
  const auto done = local::run({.arguments = std::move(command)}, std::chrono::minutes(5));
  if (done.status != 0) throw std::runtime_error(done.output + done.errors);
  return done.output;
}

class package : public needs_engine {
protected:
  void configure(const fs::path& source, const words& settings) const {
    words command = {SLOTWISE_CMAKE, "-GNinja", "-S", source, "-B", build};
    command.push_back(std::string("-DCMAKE_CXX_COMPILER=") + SLOTWISE_COMPILER);
    command.insert(command.end(), settings.begin(), settings.end());
    output_of(command);
  }

  /// Installs this build, moves it as packagers do, and gives the setting that finds it.
  std::string install() const {
    const fs::path staged = scratch.path() / "staged";
    output_of({SLOTWISE_CMAKE, "--install", SLOTWISE_BUILD, "--prefix", staged});
    fs::rename(staged, prefix);
    return "-DCMAKE_PREFIX_PATH=" + prefix.string();
  }

  const fs::path service = fs::path(SLOTWISE_SOURCE) / "tests/package/service";
  const local::temporary_directory scratch;
  const fs::path prefix = scratch.path() / "a prefix";
  const fs::path build = scratch.path() / "build";
};

TEST_F(package, installed_serves_a_program_with_both_clients_and_metrics) {
  configure(service, {install(), "-DWITH_METRICS=ON"});
  output_of({SLOTWISE_CMAKE, "--build", build});

  const local::server server({.engine = test_engine()});
  const std::string url = server.address().to_string() + "?timeout=30s&connect_timeout=30s";
  EXPECT_EQ(output_of({build / "service", url}), "hello\n");
  EXPECT_NE(output_of({build / "metrics", url}).find("slotwise_client_requests_total\n"),
            std::string::npos);
}

TEST_F(package, installed_has_the_server_beside_the_program_that_looks_for_it_there) {
  install();
  for (const char* program : {"slotwise", "slotwise-server"}) {
    EXPECT_TRUE(output_of({prefix / "bin" / program, "--version"}).starts_with(program));
  }
}

TEST_F(package, installed_needs_prometheus_cpp_only_for_its_component) {
  configure(service, with_nothing_optional({install()}));
  try {
    configure(service, {"-DWITH_METRICS=ON"});
    FAIL() << "the component was found without its library";
  } catch (const std::runtime_error& refusal) {
    EXPECT_NE(std::string_view(refusal.what()).find("prometheus-cpp"), std::string_view::npos)
        << refusal.what();
  }
}

TEST_F(package, as_a_subdirectory_needs_only_asio_and_openssl) {
  configure(service,
            with_nothing_optional({std::string("-DVENDORED_SLOTWISE=") + SLOTWISE_SOURCE}));
  // The user's own file shows that paths and flags arrive. Our libraries are built by other tests.
  output_of({SLOTWISE_CMAKE, "--build", build, "--target", "CMakeFiles/service.dir/service.cpp.o"});
  EXPECT_FALSE(fs::exists(build / "slotwise/tools"));
}

TEST_F(package, client_only_needs_only_asio_and_openssl) {
  EXPECT_THROW(configure(SLOTWISE_SOURCE, with_nothing_optional({})), std::runtime_error);
  EXPECT_NO_THROW(configure(SLOTWISE_SOURCE, {"-DSLOTWISE_CLIENT_ONLY=ON"}));
}

}  // namespace
}  // namespace slotwise::test
