/* A request that holds only a name is checked against the program that its caller is reading. */
#pragma once

#include "tree.h"

enum claim_of_name {
    NAME_UNCLAIMED,  /* None of the caller's programs has to do with it. */
    NAME_OF_PROGRAM, /* A guess from a program's name, which no namesake may answer. */
    NAME_SETTLED,    /* A program names it, and the answer or error is final. */
};

/* Neither fails nor answers unless it sets `*claim` to NAME_SETTLED. */
struct dbgfs_error *answer_by_caller(const struct request *request, enum claim_of_name *claim,
                                     struct answer *answer);
