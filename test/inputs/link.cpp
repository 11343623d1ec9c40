// A C++ program (MAIN) and its library, with templates, inline variables and a constructor that
// runs on the device. It prints 1 42 2.5.
extern "C" int printf(const char *, ...);

#pragma omp declare target
namespace shapes {
template <class T> T twice(T x)
{
    return x + x;
}

struct Counter {
    int value;
    Counter();
    ~Counter();
};
extern Counter counter;
inline int on_device = 1;
int area(int side);
} // namespace shapes

#ifndef MAIN
shapes::Counter::Counter() : value(twice(3))
{
}
shapes::Counter::~Counter()
{
    value = 0;
}
shapes::Counter shapes::counter;
int shapes::area(int side)
{
    return side * side + counter.value;
}
#endif
#pragma omp end declare target

#ifdef MAIN
int main()
{
    int where, area;
    double doubled;
    shapes::on_device = 0;
#pragma omp target map(from : where, area, doubled)
    {
        where = shapes::on_device;
        area = shapes::area(shapes::twice(3));
        doubled = shapes::twice(1.25);
    }
    printf("%d %d %g\n", where, area, doubled);
}
#endif
