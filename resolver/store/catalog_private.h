/* Shared by the catalog's reading and writing halves. */
#pragma once

#include "store/catalog.h"
#include "store/database.h"

struct catalog {
    struct database *database;
};
