#pragma once

#include <iostream>
#include <string>

inline int failures = 0;

inline void check(bool holds, const char* text, const char* file, int line) {
    if (!holds) {
        ++failures;
        std::cerr << file << ':' << line << ": failed: " << text << '\n';
    }
}

/// Whether `work` throws an `Expected` whose message contains `phrase`.
template <class Expected, class Work>
bool throws(Work&& work, const std::string& phrase = "") {
    try {
        work();
    } catch (const Expected& error) {
        return std::string(error.what()).find(phrase) != std::string::npos;
    }
    return false;
}

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)

void print_answers();
void test_vectors();
void test_system();
void test_parts();
void test_solvers();
void test_models();
void test_tsne();
void test_umap();
void test_approximate_search();
