/* Shared by the catalog's parts. */
#pragma once

#include "store/answers.h"
#include "store/catalog.h"
#include "store/database.h"

struct catalog {
    struct database *database;
    struct answers answers;
};
