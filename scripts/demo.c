/* The program that scripts/demo debugs. It crashes on an item that is not in the catalog. */
#include <stdio.h>
#include <string.h>

struct item {
    const char *name;
    int cents;
};

static const struct item catalog[] = {{"bolt", 12}, {"washer", 3}};

static const struct item *find_item(const char *name)
{
    for (size_t i = 0; i < sizeof catalog / sizeof *catalog; i++)
        if (strcmp(catalog[i].name, name) == 0)
            return &catalog[i];
    return NULL;
}

static int price(const struct item *item, int quantity)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): this is the crash */
    return item->cents * quantity;
}

static int order_total(const char *name, int quantity)
{
    return price(find_item(name), quantity);
}

int main(void)
{
    printf("%d\n", order_total("sprocket", 40));
    return 0;
}
