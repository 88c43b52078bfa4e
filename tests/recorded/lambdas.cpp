// record.sh shows this to g++ and clang++.
template <class Kernel> bool launch(Kernel kernel) { return kernel(); }
void ignore(bool, bool);

template <class... T> void packed(T... v) {
  launch([=] { return (v - ...); });
  ignore(launch([=] { return v; })...);
}
template void packed(int, int);

void assigned(bool *out) { out[launch([=] { return out[0]; })] = launch([=] { return out[1]; }); }
