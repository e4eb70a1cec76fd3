// Where Ocelot keeps files for the user, as the XDG Base Directory Specification has it.
#pragma once

#include <string>

namespace ocelot {

// Such as "/home/name/.cache/ocelot". Each may not exist yet, and is empty if there is no home.
std::string userCacheFolder();
std::string userStateFolder();

}  // namespace ocelot
