// The failure that is the fault of the command line.
#pragma once

#include <stdexcept>

namespace slotwise::program {

/// Ends the program with status 2. Any other exception ends it with 1.
class usage_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

}  // namespace slotwise::program
